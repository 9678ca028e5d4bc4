"""The routes under /api, which the review and set-up pages use."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from robot_tt.console.review import review_routes
from robot_tt.console.setup import setup_routes
from robot_tt.errors import RobotTTError, valid_text


def routes(token: str | None, sessions: Path, live: bool, launch: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(review_routes(sessions, live))
    if launch:
        app.include_router(setup_routes(launch, token))

    @app.exception_handler(RobotTTError)
    async def refuse(_: Request, error: RobotTTError) -> Response:
        return JSONResponse({"error": valid_text(error)}, 400)

    return app
