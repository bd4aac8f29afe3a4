"""The frozen pretrained encoder: vectors for tokens in context and for whole texts, without torch."""

import hashlib
import json
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medlabel.errors import UserError
from medlabel.learning.vector_cache import cached
from medlabel.progress import Progress, silent
from medlabel.text.tokens import tokenise

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# The commit of each default model, so that a change on the hub changes no result.
REVISIONS = {
    "cross-encoder/nli-deberta-v3-base": "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_LAYER_END = re.compile(r"layer\.\d+\.(output\.LayerNorm|output_layer_norm)\.bias$")
_WINDOW = 254  # word pieces read at once; a longer text is read in parts
_TOKENS_AHEAD = 40_000
_RETRY_SECONDS = 300
_failures: dict[str, tuple[float, str]] = {}

Vectors = NDArray[np.float32]


class EncoderMissing(UserError):
    """The encoder cannot be had. Work that can do without it goes on, and shows this message."""


class Encoder:
    def __init__(self, name: str, graph: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        self.name, self._graph = name, graph.read_bytes()
        self.fingerprint = hashlib.sha256(self._graph).hexdigest()[:16]
        self._whole = _session(self._graph)
        described = json.loads(tokenizer.read_bytes()) | {"padding": None, "truncation": None}
        loaded = Tokenizer.from_str(json.dumps(described))
        # tokenizers 1 encodes only once compiled; transformers, in the neural extra, holds it at 0.x.
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        self._edges = self._tokenizer.encode("").ids
        self._word_pieces = lru_cache(maxsize=1 << 16)(self._pieces)
        self.width: int = self._read(self._whole, []).shape[1]

    @cached_property
    def _lower(self) -> Any:
        return _session(lower_layers(self._graph))

    def token_vectors(
        self, texts: Sequence[str], cache: Path | None = None, progress: Progress = silent
    ) -> list[NDArray[np.float16]]:
        """Return for each text a row for each token of `tokenise(text)`, read in its context."""
        name = f"{self.fingerprint}-lower"
        rows = cached(cache, name, texts, lambda missing: list(self.each_token_vectors(missing)), progress, chunk=256)
        return [row.reshape(-1, self.width) for row in rows]

    def each_token_vectors(self, texts: Iterable[str]) -> Iterator[NDArray[np.float16]]:
        """Yield the same, a text at a time. Threads read further on while the caller works on what it has."""
        waiting: deque[tuple[int, Future[NDArray[np.float16]]]] = deque()
        threads, read, ahead = ThreadPoolExecutor(thread_count()), partial(self._tokens, self._lower), 0
        try:
            for text in texts:
                # The text is cut here, as in a thread each step in Python would wait for the caller to free the GIL.
                words = [self._word_pieces(text[start:end]) for start, end in tokenise(text)]
                waiting.append((len(words) + 1, threads.submit(read, words)))
                ahead += len(words) + 1
                while ahead > _TOKENS_AHEAD:
                    size, vectors = waiting.popleft()
                    ahead -= size
                    yield vectors.result()
            while waiting:
                yield waiting.popleft()[1].result()
        finally:
            threads.shutdown(cancel_futures=True)

    def text_vectors(self, texts: Sequence[str], cache: Path | None = None, progress: Progress = silent) -> Vectors:
        """Return a row of length 1 for each text: the mean of its word pieces."""
        name = f"{self.fingerprint}-texts"
        rows = cached(cache, name, texts, lambda own: _in_threads(self._mean, own), progress, chunk=1024)
        return np.array(rows, dtype=np.float32).reshape(len(texts), self.width)

    def _read(self, session: Any, pieces: Sequence[int]) -> Vectors:
        """Read one window alone: the quantised graph scales by batch, so neighbours would change its vectors."""
        ids = np.array([[self._edges[0], *pieces, self._edges[-1]]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {entry.name: feed[entry.name] for entry in session.get_inputs()})[0][0]

    def _tokens(self, session: Any, words: Sequence[list[int]]) -> NDArray[np.float16]:
        """Return the mean of each word's pieces."""
        pieces = np.concatenate([self._read(session, window)[1:-1] for window in _windows(list(chain(*words)))])
        counts = np.array([len(word) for word in words], np.int64)
        firsts, vectors = counts.cumsum() - counts, np.zeros((len(words), self.width), np.float16)
        vectors[counts > 0] = pieces[firsts[counts > 0]]
        for word in np.flatnonzero(counts > 1):
            vectors[word] = pieces[firsts[word] : firsts[word] + counts[word]].mean(axis=0)
        return vectors

    def _pieces(self, text: str) -> list[int]:
        # The tokenizer refuses half an emoji, and the model knows the straight apostrophe better.
        plain = text.encode(errors="replace").decode().replace("’", "'")
        return self._tokenizer.encode(plain, add_special_tokens=False).ids

    def _mean(self, text: str) -> Vectors:
        total = np.sum([self._read(self._whole, window).sum(axis=0) for window in _windows(self._pieces(text))], axis=0)
        return total / np.linalg.norm(total)


def load_encoder(name: str | None = None) -> Encoder:
    """Return the encoder of that Hugging Face name or folder, by default the one in MEDLABEL_ENCODER."""
    name = name or os.environ.get("MEDLABEL_ENCODER") or DEFAULT_ENCODER
    retry, message = _failures.get(name, (0.0, ""))
    if time.monotonic() < retry:
        raise EncoderMissing(message)
    try:
        return _load(name)
    except EncoderMissing as missing:
        if not Path(name).expanduser().is_absolute():  # behind a firewall, each try would wait for a time-out
            _failures[name] = time.monotonic() + _RETRY_SECONDS, str(missing)
        raise


def thread_count() -> int:
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(wanted), 1) if wanted.isdecimal() else min(os.cpu_count() or 1, 8)


def quiet_hub() -> Any:
    """Return the Hugging Face client with its telemetry off, also where a user's program imported it before us."""
    import huggingface_hub.constants

    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    return huggingface_hub


@lru_cache(maxsize=1)
def _load(name: str) -> Encoder:
    try:
        return Encoder(name, _find(name, _GRAPHS), _find(name, ["tokenizer.json"]))
    except Exception as error:  # the hub, ONNX Runtime and tokenizers share no narrower base class
        raise EncoderMissing(
            f"The encoder “{name}” could not be loaded ({str(error).partition(chr(10))[0][:200]}). Connect to "
            "huggingface.co once, or set MEDLABEL_ENCODER to a folder that holds model.onnx and tokenizer.json."
        ) from error


def _find(name: str, files: Sequence[str]) -> Path:
    """Return the first of the files that the folder or model has. The network is asked only if the disk lacks all."""
    folder = Path(name).expanduser()
    if folder.is_dir() or folder.is_absolute():
        found = [folder / file for file in files if (folder / file).is_file()]
    else:
        hub, revision = quiet_hub(), REVISIONS.get(name)
        stored = (hub.try_to_load_from_cache(name, file, revision=revision) for file in files)
        found = [Path(path) for path in stored if isinstance(path, str)]
        for file in () if found else files:
            try:
                return Path(hub.hf_hub_download(name, file, revision=revision))
            except hub.errors.RemoteEntryNotFoundError:
                continue
    if not found:
        raise FileNotFoundError(f"it has no {files[-1]}")
    return found[0]


def _session(graph: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # A thread for each batch scales better than threads within one, and cannot change the result.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # it would list each weight that a shortened graph leaves unused
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _windows(pieces: list[int]) -> list[list[int]]:
    count = max(-(-len(pieces) // _WINDOW), 1)
    return [pieces[len(pieces) * part // count : len(pieces) * (part + 1) // count] for part in range(count)]


def _in_threads(work: Callable[..., Vectors], items: Sequence[object]) -> list[Vectors]:
    with ThreadPoolExecutor(thread_count()) as threads:
        return list(threads.map(work, items))


def lower_layers(graph: bytes) -> bytes:
    """Return the graph of the first two thirds of the layers, or all of one whose layers are not named as BERT's.

    The top layers of a sentence encoder blur each word into its sentence. Those below tag better, and cost less.
    """
    import onnx

    model = onnx.load_from_string(graph)
    nodes = model.graph.node
    ends = [index for index, node in enumerate(nodes) if any(map(_LAYER_END.search, node.input))]
    if len(ends) < 3:
        return graph
    del nodes[ends[len(ends) * 2 // 3 - 1] + 1 :]
    del model.graph.output[:]
    model.graph.output.add(name=nodes[-1].output[0])
    return model.SerializeToString()
