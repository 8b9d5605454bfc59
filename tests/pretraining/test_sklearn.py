import numpy as np
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from dl4py.sklearn import RBMTransformer


@parametrize_with_checks([RBMTransformer(3, n_iter=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline():
    x, y = load_digits(return_X_y=True)
    pipeline = make_pipeline(RBMTransformer(random_state=0), LogisticRegression(max_iter=500))
    search = GridSearchCV(pipeline, {"rbmtransformer__n_components": [2, 100]}, cv=2, refit=False)
    search.fit(x / 16, y)
    assert search.best_params_ == {"rbmtransformer__n_components": 100}
    assert search.best_score_ > 0.9


def test_real_values_get_gaussian_units_and_come_back_in_their_own_units():
    x = 100 * load_iris().data
    rbm = RBMTransformer(16, n_iter=100, random_state=0).fit(x)
    errors = np.square((rbm.inverse_transform(rbm.transform(x)) - x) / x.std(0)).sum(1)
    np.testing.assert_allclose(rbm.score_samples(x), -errors)
    assert errors.mean() < 1.5  # the mean alone leaves 4


def test_fitting_gives_no_notice(caplog):
    RBMTransformer(2, n_iter=1).fit(np.eye(4))
    assert not caplog.text
