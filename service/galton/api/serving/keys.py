"""Bearer keys."""

import hashlib
import hmac
from collections.abc import Sequence

from galton.engine.errors import Refusal


def require_key(authorization: str, keys: Sequence[str]) -> None:
    """Digests are compared, and all of them, so that time tells neither a key's length nor its place."""
    if not keys:
        return
    scheme, _, given = authorization.partition(" ")
    digest = hashlib.sha256(given.strip().encode("latin-1")).digest()
    matches = [hmac.compare_digest(digest, hashlib.sha256(key.encode()).digest()) for key in keys]
    if scheme.lower() != "bearer" or not any(matches):
        raise Refusal("This route needs a valid key, sent as `Authorization: Bearer <key>`.", "unauthorized")
