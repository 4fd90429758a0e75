"""A server on 127.0.0.1 around a stand-in model, which a test can hold up."""

import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

from stand_in import keeping_stand_ins, scripted_pipeline

from hf_mhnmt.server.directions import directions_of
from hf_mhnmt.server.running import Server
from hf_mhnmt.server.settings import Settings


class Model:
    """It stops at a sentence with `wait` in it until `go` is set, and fails at one with `fail`."""

    def __init__(self, tokenizer, answer=None):
        self.is_waiting, self.go, self.contexts = threading.Event(), threading.Event(), []
        self.tokenizer, self.answer = tokenizer, answer or (lambda text, has_context: keeping_stand_ins(text))
        self.pipe = scripted_pipeline(tokenizer, self, context=True)

    def __call__(self, text, example):
        if "wait" in text:
            self.is_waiting.set()
            assert self.go.wait(60)
        if "fail" in text:
            raise RuntimeError(text)
        earlier = self.tokenizer.batch_decode(example.get("source_context_ids") or [[]], skip_special_tokens=True)
        self.contexts += [(text, each) for each in earlier if each]
        return self.answer(text, any(earlier))


@contextmanager
def serving(model, **settings):
    options = replace(model.pipe.options, tgt_lang=None)
    server = Server(directions_of(model.pipe.translator, options, ["en"], ["de", "fr"]), Settings(**settings))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.serve_on, args=[listener])
        thread.start()
        try:
            yield server
        finally:
            model.go.set()
            server.should_exit = True
            thread.join()


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("It never came true.")
