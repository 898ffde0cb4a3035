"""Puts the API together, and serves it."""

import os
import socket

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from crawler_lib.api.crawl_directory import CrawlDirectory
from crawler_lib.api.guard import Guard, is_loopback
from crawler_lib.api.launchers import AirflowLauncher, LocalLauncher
from crawler_lib.api.routes import routes_for
from crawler_lib.errors import CrawlError, InputError
from crawler_lib.settings.model import Settings
from crawler_lib.settings.readiness import check_ready_to_fetch
from crawler_lib.storage.control import FORMAT_MARKER
from crawler_lib.storage.roots import open_store
from crawler_lib.version import VERSION

SHORTEST_TOKEN = 16


def serve(base: str, settings: Settings, host: str, port: int, airflow: str | None, most_running: int) -> None:
    token, store = os.environ.get("LAKECRAWL_API_TOKEN") or None, open_store(base)
    if (token or not is_loopback(host)) and len(token or "") < SHORTEST_TOKEN:
        raise InputError(
            f"Set LAKECRAWL_API_TOKEN to a secret of {SHORTEST_TOKEN} characters or more, as from "
            "`openssl rand -hex 32`. Only on loopback can the API do without one."
        )
    check_ready_to_fetch(settings)
    if store.exists(FORMAT_MARKER) or os.path.isfile(str(store)):
        raise InputError(f"{store} is a crawl or a file. BASE is the folder that holds crawls.")
    launcher = AirflowLauncher(airflow) if airflow else LocalLauncher()
    app = build_app(CrawlDirectory(store, settings, launcher, None if airflow else most_running), token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host} port {port} ({error}). Choose another --port or --host.") from None
    address = f"[{host}]" if ":" in host else host
    print(f"Serving the crawls under {store}. See http://{address}:{listener.getsockname()[1]}/docs", flush=True)
    uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_level="warning")).run([listener])


def build_app(crawls: CrawlDirectory, token: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="lakecrawl", version=VERSION, redoc_url=None, swagger_ui_parameters={"validatorUrl": None}
    )
    # The guard checks the token. This only gives the docs a place to enter it.
    app.include_router(routes_for(crawls), dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [])
    app.add_middleware(Guard, token=token)

    @app.exception_handler(CrawlError)
    def explain(_request: Request, error: CrawlError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422 if isinstance(error, InputError) else 503)

    @app.exception_handler(RequestValidationError)
    def explain_request(_request: Request, error: RequestValidationError) -> JSONResponse:
        """Describe the first validation error. The input is left out, because it may hold a password."""
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:])).encode("ascii", "replace").decode()[:100]
        detail = f"Bad value for {place or 'the body'}: {first['msg'].removeprefix('Value error, ')}."
        return JSONResponse(
            {"detail": "The body is not valid JSON." if first["type"] == "json_invalid" else detail}, 422
        )

    return app
