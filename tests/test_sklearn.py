import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from churncast.sklearn import BGEOSelector, CELMClassifier, ELMClassifier


@parametrize_with_checks([ELMClassifier(units=20), CELMClassifier(units=20), BGEOSelector(eagles=3, iterations=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_pipeline_drops_noise_and_learns_the_rest():
    x = np.random.default_rng(0).normal(size=(1500, 10))
    y = np.where(x[:, 2] * x[:, 7] > 0, "left", "stayed")
    pipeline = make_pipeline(BGEOSelector(10, 15, random_state=0), CELMClassifier(50, "relu", random_state=0))
    assert pipeline.fit(x[:1000], y[:1000]).score(x[1000:], y[1000:]) > 0.9
    assert pipeline[0].get_support(indices=True).tolist() == [2, 7]
    assert pipeline[1].C_ >= 0.1
