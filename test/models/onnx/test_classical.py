"""scikit-learn's and the boosted trees' own exports, against ONNX Runtime."""

import numpy as np
import onnxruntime
import pytest
from skl2onnx import to_onnx
from sklearn import ensemble, impute, linear_model, pipeline, preprocessing, svm

import ingot

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 6)).astype(np.float32)
X[:, 5] = RANDOM.integers(4, size=300)
REAL = X[:, 0] * X[:, 1] + X[:, 2] - X[:, 5] / 2
TWO, FOUR = (REAL > 0) * 7, np.digitize(REAL, [-1.5, -0.5, 0.5]) * 3
GAPS = np.where(RANDOM.random(X.shape) < 0.1, np.float32("nan"), X)


def check(model, x):
    content = model.SerializeToString()
    reference, session = onnxruntime.InferenceSession(content), ingot.InferenceSession(content)
    for rows in (x, x[:1]):
        feed = {reference.get_inputs()[0].name: rows}
        for ours, theirs in zip(session.run(None, feed), reference.run(None, feed), strict=True):
            # A ZipMap gives a dictionary for each row.
            if isinstance(theirs, list):
                theirs = np.float32([[*row.values()] for row in theirs])
            atol = 1e-4 * np.abs(theirs).max() * (theirs.dtype.kind == "f")
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=atol, strict=True)


def steps(*stages):
    return pipeline.make_pipeline(*stages)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    ("estimator", "x", "y"),
    [
        (ensemble.RandomForestClassifier(9, random_state=0), X, FOUR),
        (ensemble.ExtraTreesClassifier(5, random_state=0), X, TWO),
        (ensemble.GradientBoostingClassifier(n_estimators=9), X, TWO),
        (ensemble.RandomForestRegressor(5, random_state=0), X, np.stack([REAL, -REAL], 1)),
        (steps(preprocessing.StandardScaler(), linear_model.LogisticRegression()), X, FOUR),
        (
            steps(impute.SimpleImputer(), preprocessing.Normalizer(), linear_model.Ridge()),
            GAPS,
            REAL,
        ),
        (steps(preprocessing.Binarizer(), linear_model.LogisticRegression()), X, TWO),
        (
            steps(preprocessing.OneHotEncoder(sparse_output=False), svm.SVR(kernel="poly")),
            np.int64(X[:, 5:]),
            REAL,
        ),
        (svm.SVC(probability=True, random_state=0), X, FOUR),
        (svm.SVC(kernel="sigmoid"), X, TWO),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else "",
)
def test_scikit_learn(estimator, x, y):
    check(to_onnx(estimator.fit(x[:200], y[:200]), x[:1]), x)


@pytest.mark.parametrize("package", ["lightgbm", "xgboost"])
@pytest.mark.parametrize("y", [TWO // 7, FOUR // 3, REAL], ids=["two", "four", "real"])
def test_boosted_trees(package, y):
    tools, trees = pytest.importorskip("onnxmltools"), pytest.importorskip(package)
    kind = "Regressor" if y is REAL else "Classifier"
    estimator = getattr(trees, ("XGB" if package == "xgboost" else "LGBM") + kind)(n_estimators=20)
    ports = [("x", tools.convert.common.data_types.FloatTensorType([None, 6]))]
    check(getattr(tools, f"convert_{package}")(estimator.fit(GAPS, y), initial_types=ports), GAPS)


def test_classes_that_are_text_are_refused():
    model = to_onnx(linear_model.LogisticRegression().fit(X, TWO.astype(str)), X[:1])
    with pytest.raises(ingot.CompileError, match=r"string|encode the labels"):
        ingot.InferenceSession(model)
