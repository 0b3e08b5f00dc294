"""Repack a SmolLM2 checkpoint as GGUF: convert.py CHECKPOINT_FOLDER OUTPUT_FILE.

llama.cpp's own converter needs PyTorch. For this one model family, moving bytes is
enough, and the standard library can do that.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ALIGNMENT_BYTES = 32
FLOAT32 = 0
NORMAL_TOKEN, CONTROL_TOKEN = 1, 3

# The checkpoint's module names, and llama.cpp's for the same weights.
MODULES = {
    "embed_tokens": "token_embd",
    "norm": "output_norm",
    "input_layernorm": "attn_norm",
    "q_proj": "attn_q",
    "k_proj": "attn_k",
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "gate_proj": "ffn_gate",
    "up_proj": "ffn_up",
    "down_proj": "ffn_down",
}

Value = bool | int | float | str | list[int] | list[str]


class Tensor(NamedTuple):
    name: str
    shape: list[int]
    data: bytes


def string(text: str) -> bytes:
    encoded = text.encode()
    return struct.pack("<Q", len(encoded)) + encoded


def tagged(value: Value) -> bytes:
    """A metadata value, after the number by which GGUF knows its type."""
    match value:
        case bool():
            return struct.pack("<I?", 7, value)
        case int():
            return struct.pack("<II", 4, value)
        case float():
            return struct.pack("<If", 6, value)
        case str():
            return struct.pack("<I", 8) + string(value)
        case list() if isinstance(value[0], int):
            return struct.pack(f"<IIQ{len(value)}i", 9, 5, len(value), *value)
        case list():
            items = b"".join(string(str(item)) for item in value)
            return struct.pack("<IIQ", 9, 8, len(value)) + items


def aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % ALIGNMENT_BYTES)


def metadata(config: dict[str, Any], tokenizer: dict[str, Any]) -> dict[str, Value]:
    bpe = tokenizer["model"]
    tokens = [token for token, _ in sorted(bpe["vocab"].items(), key=lambda e: e[1])]
    control = {t["content"] for t in tokenizer["added_tokens"] if t["special"]}
    return {
        "general.architecture": "llama",
        "llama.block_count": config["num_hidden_layers"],
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [
            CONTROL_TOKEN if token in control else NORMAL_TOKEN for token in tokens
        ],
        "tokenizer.ggml.merges": bpe["merges"],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.add_bos_token": False,
    }


def pair_rotary_rows(data: bytes, rows: int, head_rows: int) -> bytes:
    """The checkpoint rotates row i with row i + half a head; llama.cpp, neighbours."""
    width, half = len(data) // rows, head_rows // 2
    order = (
        head + row + partner
        for head in range(0, rows, head_rows)
        for row in range(half)
        for partner in (0, half)
    )
    return b"".join(data[row * width : (row + 1) * width] for row in order)


def widen(data: bytes) -> bytes:
    """Pad each bfloat16 to the float32 of equal value, which most CPUs run faster."""
    wide = bytearray(2 * len(data))
    wide[2::4], wide[3::4] = data[0::2], data[1::2]
    return bytes(wide)


def read_tensors(path: Path, head_rows: int) -> Iterator[Tensor]:
    with path.open("rb") as file:
        (index_bytes,) = struct.unpack("<Q", file.read(8))
        index = json.loads(file.read(index_bytes))
        index.pop("__metadata__", None)
        for key, entry in index.items():
            if entry["dtype"] != "BF16":
                sys.exit(f"{key} is {entry['dtype']}; only BF16 can be converted")
            first, last = entry["data_offsets"]
            file.seek(8 + index_bytes + first)
            data, shape = file.read(last - first), entry["shape"]

            parts = key.split(".")  # Such as model.layers.7.mlp.up_proj.weight.
            block = f"blk.{parts[2]}." if parts[1] == "layers" else ""
            name = f"{block}{MODULES[parts[-2]]}.weight"
            if parts[-2] in ("q_proj", "k_proj"):
                data = pair_rotary_rows(data, shape[0], head_rows)
            yield Tensor(name, shape, widen(data))


def write(path: Path, fields: dict[str, Value], tensors: list[Tensor]) -> None:
    header = [struct.pack("<4sIQQ", b"GGUF", 3, len(tensors), len(fields))]
    header += [string(key) + tagged(value) for key, value in fields.items()]
    offset = 0
    for name, shape, data in tensors:
        rank = len(shape)
        layout = struct.pack(f"<I{rank}QIQ", rank, *reversed(shape), FLOAT32, offset)
        header.append(string(name) + layout)
        offset += len(aligned(data))

    # Renamed into place, so that an interrupted run is not mistaken for a model.
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(aligned(b"".join(header)))
        file.writelines(aligned(tensor.data) for tensor in tensors)
    partial.replace(path)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder, output = map(Path, sys.argv[1:])
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    head_rows = config["hidden_size"] // config["num_attention_heads"]
    tensors = list(read_tensors(folder / "model.safetensors", head_rows))
    write(output, metadata(config, tokenizer), tensors)


if __name__ == "__main__":
    main()
