"""The server's routes, called in this process as the page calls them."""

import json
import time

import cv2
import numpy as np
from starlette.testclient import TestClient

from limbtrack.app.library import Library
from limbtrack.app.server import create_app

TOKEN, PORT = "secret", 8123
ORIGIN = f"http://127.0.0.1:{PORT}"


def connect(folder, signed_in=True, ticket=None):
    """A client of a new server that was started in `folder`."""
    client = TestClient(create_app(Library(folder), TOKEN, PORT, ticket), base_url=ORIGIN)
    if signed_in:
        client.get("/", params={"token": TOKEN})
    return client


class Tab:
    def __init__(self, client, path):
        opened = client.post("/api/open", json={"path": str(path)})
        assert opened.status_code == 200, opened.text
        self.client, self.key = client, opened.json()["id"]
        self.base = f"/api/projects/{self.key}"
        self.desk = client.app.state.library.desk(self.key)
        self.project = self.desk.recording

    def fetch(self, route, **query):
        response = self.client.get(self.base + route, params=query)
        assert response.is_success, response.text
        return response

    def get(self, route="/state", **query):
        return self.fetch(route, **query).json()

    def post(self, route, **content):
        response = self.client.post(self.base + route, json=content)
        assert response.status_code == 200, response.text
        return response.json()

    def refusal(self, route, **content):
        response = self.client.post(self.base + route, json=content)
        assert response.status_code in (400, 403), response.text
        return response.text

    def picture(self, frame, **query):
        """RGB or RGBA, and what is known on the frame."""
        response = self.fetch(f"/frames/{frame}", **{"width": 160} | query)
        pixels = cv2.imdecode(np.frombuffer(response.content, np.uint8), cv2.IMREAD_UNCHANGED)
        order = [2, 1, 0, 3][: pixels.shape[2]]
        return pixels[..., order], json.loads(response.headers["X-Sightings"])

    def names(self):
        return {entry["name"]: entry for entry in self.get()["names"]}

    def area(self, name, frame):
        return self.desk.areas.result(frame).sightings[name].mask.full(self.project.size)

    def wait_for(self, job):
        while (state := self.get()[job])["running"]:
            time.sleep(0.1)
        return state
