"""The peer service: the obvious FastAPI routes around the usual tools."""

import sys

import uvicorn
from fastapi import FastAPI

from benchmarks.harness import case_modules

if __name__ == "__main__":
    app = FastAPI()
    app.get("/health")(lambda: "ok")
    for module in case_modules():
        if hasattr(module, "glue"):
            app.include_router(module.glue)
    uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning")
