"""What every template and page knows of its site."""

from typing import Any

from postfach.domain.tenancy.settings import ScopeConfig

_DEFAULT_COLOR = "#1f4e8c"


def variables(config: ScopeConfig) -> dict[str, Any]:
    settings = config.settings
    color = settings.color or _DEFAULT_COLOR
    site = {
        "name": config.site_name,
        "url": next(iter(settings.origins), None),
        "logo_url": settings.logo_url,
        "imprint_url": settings.imprint_url,
        "privacy_url": settings.privacy_url,
        "color": color,
        "text_on_color": "#111111" if _luminance(color) > 0.19 else "#ffffff",
    }
    return {"site": site, "tenant": {"name": config.tenant_name}}


def _luminance(color: str) -> float:
    digits = color[1:] if len(color) == 7 else "".join(2 * digit for digit in color[1:])
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(digits))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
