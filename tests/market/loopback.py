"""Send every request of the two HTTP libraries to a port on this machine instead."""

from urllib.parse import urlsplit

import curl_cffi.requests
import requests


def redirect(port, patch=setattr):
    for session in (curl_cffi.requests.Session, requests.Session):

        def request(self, method, url, *arguments, send=session.request, **options):
            local = urlsplit(url)._replace(scheme="http", netloc=f"127.0.0.1:{port}").geturl()
            return send(self, method, local, *arguments, **options)

        patch(session, "request", request)
