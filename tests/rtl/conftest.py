import pytest

from mp_hdl.rtl import emitter


@pytest.fixture(params=["bits", "words"])
def each_layout(request, monkeypatch):
    """Words are for very large networks, so small ones have to be made to use them."""
    if request.param == "words":
        monkeypatch.setattr(emitter, "_MOST_NODES_AS_BITS", 0)
