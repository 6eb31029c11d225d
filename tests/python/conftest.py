import functools

import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture
def cluster(tmp_path):
    """Makes a Cluster from objects."""
    from support import Cluster

    return functools.partial(Cluster, tmp_path)
