"""Routes about the service itself."""

from fastapi import APIRouter

router = APIRouter(tags=["service"])


@router.get("/health", operation_id="health", summary="Check that the service is up")
async def health() -> dict[str, str]:
    return {"status": "ok"}
