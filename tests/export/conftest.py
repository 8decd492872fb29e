import pytest

from tests.export.engines import DATABASES, ONNX


@pytest.fixture(params=DATABASES)
def database(request):
    return DATABASES[request.param]


@pytest.fixture(params=[*DATABASES, "onnx"])
def engine(request):
    return DATABASES.get(request.param, ONNX)
