"""A visitor who speaks Streamlit's protocol as a browser does. It paints nothing, which leaves the server its cores."""

import time
from typing import Any
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

_PATIENCE_SECONDS = 300


class Visitor:
    """One session of the app at `address`, opened with this `query` string. Each action waits for the page's answer."""

    def __init__(self, address: str, query: str) -> None:
        self._socket = connect(f"ws://{urlsplit(address).netloc}/_stcore/stream", proxy=None, max_size=None)
        self._query, self._polls = query, dict[str, float]()
        self._elements: dict[tuple[int, ...], Any] = {}
        self._run()

    def shown(self, kind: str) -> list[Any]:
        """The page's present elements of one `kind`, as Streamlit's protocol names it: "metric", "button" and so on."""
        return [getattr(each, kind) for each in self._elements.values() if each.WhichOneof("type") == kind]

    def figure(self, label: str) -> str:
        """The text of the metric with this label."""
        return next(metric.body for metric in self.shown("metric") if metric.label == label)

    def slide(self, label: str, to: str) -> None:
        """Move the slider with this label to the stop that reads `to`."""
        slider = next(each for each in self.shown("slider") if each.label == label)
        self._run(widget_states={"widgets": [{"id": slider.id, "string_array_value": {"data": [to]}}]})

    def press(self, label: str) -> None:
        """Click the button with this label, and take in the page that results."""
        button = next(each for each in self.shown("button") if each.label == label)
        self._run(widget_states={"widgets": [{"id": button.id, "trigger_value": True}]})

    def poll(self) -> None:
        """Ask again for the parts that the page wants renewed, after the time that it names."""
        time.sleep(min(self._polls.values(), default=1))
        for fragment in list(self._polls):
            self._run(fragment_id=fragment, is_auto_rerun=True)

    def settle(self) -> None:
        """Poll until the page shows no progress bar."""
        while self.shown("progress"):
            self.poll()

    def _run(self, **state: Any) -> None:
        self._socket.send(BackMsg(rerun_script=ClientState(query_string=self._query, **state)).SerializeToString())
        elements: dict[tuple[int, ...], Any] = {}
        polls: dict[str, float] = {}
        while True:
            message = ForwardMsg.FromString(self._socket.recv(_PATIENCE_SECONDS, decode=False))
            match message.WhichOneof("type"):
                case "new_session":
                    elements, polls = {}, {}
                case "delta" if message.delta.HasField("new_element"):
                    elements[tuple(message.metadata.delta_path)] = message.delta.new_element
                case "page_info_changed":
                    self._query = message.page_info_changed.query_string
                case "auto_rerun":
                    polls[message.auto_rerun.fragment_id] = message.auto_rerun.interval
                case "script_finished" if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    self._elements, self._polls = elements, polls
                    return
                case "script_finished" if message.script_finished == ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY:
                    self._elements |= elements
                    return
