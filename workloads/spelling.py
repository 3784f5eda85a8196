from ..power.wording import nearest, unknown

__all__ = ["nearest", "unknown"]
