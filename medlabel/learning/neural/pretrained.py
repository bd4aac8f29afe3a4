"""A pretrained encoder: fetching it, running it on this machine's hardware, and storing it without code."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers.initialization import no_init_weights

from medlabel.errors import UserError
from medlabel.learning.encoder import REVISIONS, quiet_hub
from medlabel.learning.neural.choices import DEFAULT_ENCODER
from medlabel.learning.neural.windows import Cutter, Window, padded_width

WINDOW = 256
quiet_hub()
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@cache
def precision() -> torch.dtype:
    """bf16 doubles the speed where the hardware has it, and is many times slower where it must be emulated."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def _attention() -> dict[str, str]:
    """torch's fused attention is slow in bf16 on a CPU: plain products take half the time, and a quarter to train."""
    return {"attn_implementation": "eager"} if device().type == "cpu" and precision() == torch.bfloat16 else {}


def fetch(name: str, window: int = WINDOW) -> tuple[nn.Module, Cutter]:
    """Load an encoder from a folder, from the Hugging Face cache or, failing both, from the hub."""
    name = os.path.expanduser(name or DEFAULT_ENCODER)  # noqa: PTH111 - a hub name is no path
    if name.startswith(("/", ".")) and not Path(name).is_dir():
        raise UserError(f"There is no folder {name} on the machine that trains.")
    try:
        try:
            model, tokenizer = _fetch(name, local_files_only=True)
        except OSError:
            model, tokenizer = _fetch(name, local_files_only=Path(name).is_dir())
    except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
        raise UserError(
            f"The encoder “{name}” could not be loaded. Give a Hugging Face name such as {DEFAULT_ENCODER}, or a "
            f"folder that holds one's files. The cause: {str(error).strip().splitlines()[0]}"
        ) from error
    if model.config.is_encoder_decoder or model.main_input_name != "input_ids":
        raise UserError(f"“{name}” is not a text encoder. Give one of the BERT family, such as {DEFAULT_ENCODER}.")
    positions = getattr(model.config, "max_position_embeddings", window + 8)
    # RoBERTa spends two positions on padding, and a batch's width is rounded up.
    return model, Cutter(tokenizer.backend_tokenizer, min(window, padded_width(positions - 1) - 8))


def _fetch(name: str, local_files_only: bool) -> tuple[Any, Any]:
    options = {
        "local_files_only": local_files_only,
        "trust_remote_code": False,
        "revision": REVISIONS.get(name, "main"),
    }
    config = transformers.AutoConfig.from_pretrained(name, **options)
    # Dropout inside attention is slow on a CPU. `read` blanks whole pieces instead.
    for key in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(config, key):
            setattr(config, key, 0.0)
    with seeded(0):  # a pooler that the checkpoint lacks is drawn at random, and never used
        model, loaded = transformers.AutoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **options, **_attention()
        )
    if missing := sorted(key for key in loaded["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its weights lack {missing[0]}")
    return model, transformers.AutoTokenizer.from_pretrained(name, **options)


def padded(windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
    """Return the windows' pieces as one matrix, and which of its cells are real."""
    lengths = np.array([len(window.ids) for window in windows])
    real = np.arange(padded_width(lengths.max())) < lengths[:, None]
    ids = np.zeros(real.shape, np.int64)
    ids[real] = np.concatenate([window.ids for window in windows])
    return torch.from_numpy(ids).to(device()), torch.from_numpy(real).to(device())


def read(encoder: nn.Module, ids: Tensor, real: Tensor, blanking: float) -> Tensor:
    """Return each piece's vector in context. Training blanks a share of the pieces, as dropout."""
    vectors = encoder.get_input_embeddings()(ids)
    if encoder.training:
        vectors = vectors * (torch.rand(ids.shape, device=ids.device) >= blanking)[..., None]
    return encoder(inputs_embeds=vectors, attention_mask=real).last_hidden_state.float()


def settle(encoder: nn.Module) -> None:
    """Round an encoder as storing will, so that a trained model and its stored copy answer alike."""
    encoder.to(torch.bfloat16).to(device(), precision()).eval()


def encoder_files(encoder: nn.Module | None, cutter: Cutter) -> dict[str, bytes]:
    config = encoder.config.to_dict() if encoder else {}
    config.pop("_name_or_path", None)
    return {
        "encoder.json": json.dumps({"window": cutter.size, "config": config}).encode(),
        "tokenizer.json": cutter.tokenizer.to_str().encode(),
    }


def stored_cutter(files: Mapping[str, bytes]) -> Cutter:
    return Cutter(Tokenizer.from_buffer(files["tokenizer.json"]), json.loads(files["encoder.json"])["window"])


def stored_encoder(files: Mapping[str, bytes]) -> nn.Module:
    """Build the stored architecture, for its weights to be loaded into."""
    stored = json.loads(files["encoder.json"])["config"]
    # Other keys can name code on the hub to run, such as an attention kernel.
    known = transformers.AutoConfig.for_model(stored["model_type"]).to_dict()
    settings = {key: value for key, value in stored.items() if key in known and not key.startswith("_")}
    with no_init_weights():
        return transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(**settings), trust_remote_code=False, dtype=torch.float32, **_attention()
        )


def weights(network: nn.Module) -> bytes:
    """The encoder is nearly all of the size, and loses nothing that matters in bf16."""
    return safetensors.torch.save(
        {
            name: (tensor.bfloat16() if name.startswith("encoder.") and tensor.is_floating_point() else tensor)
            .cpu()
            .contiguous()
            for name, tensor in network.state_dict().items()
        }
    )


def restore(network: nn.Module, stored: bytes) -> None:
    network.load_state_dict(safetensors.torch.load(stored))
    settle(network.to(device()).eval().encoder)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield
