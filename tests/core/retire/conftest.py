from tests.support.checkout import repo, skip

__all__ = ["repo", "skip"]
