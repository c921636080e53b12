from tests.server.conftest import fresh, kind

__all__ = ["fresh", "kind"]
