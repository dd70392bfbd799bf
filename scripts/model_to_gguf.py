"""Download a small model from Hugging Face and write it as GGUF, for model-server.

usage: model_to_gguf.py MODEL CACHE OUTPUT

It knows BERT embedders and cross-encoders, SmolLM2 and SmolVLM, whose encoder of
pictures is written beside OUTPUT with the suffix .mmproj. Unlike llama.cpp's own
converter it needs no PyTorch, and it keeps a cross-encoder's pooling layer.
"""

import base64
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import deserialize

Json = dict[str, Any]
Tensor = NDArray[np.float32]
Tensors = Iterator[tuple[str, Tensor]]

QUERY_ENDS = (8, 20)  # between these tokens
VISION_PARTS = ("model.vision_model.", "model.connector.")
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def read_json(path: Path) -> Json:
    """Return the object in a JSON file."""
    content: Json = json.loads(path.read_bytes())
    return content


def read_tensors(folder: Path) -> Tensors:
    """Yield the model's weights, without its integer buffers."""
    data = (folder / "model.safetensors").read_bytes()
    for name, entry in deserialize(data):
        if entry["dtype"] == "BF16":  # the high half of a float32
            bits = np.frombuffer(entry["data"], np.uint16).astype(np.uint32) << 16
            yield name, bits.view(np.float32).reshape(entry["shape"])
        elif entry["dtype"] == "F32":
            yield name, np.frombuffer(entry["data"], np.float32).reshape(entry["shape"])


def write_tokens(out: gguf.GGUFWriter, tokens: list[str], tokenizer: Json) -> None:
    """Write the vocabulary, marking its special tokens."""
    types = [gguf.TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        types[added["id"]] = gguf.TokenType.CONTROL
    out.add_token_list(tokens)
    out.add_token_types(types)


def write_word_pieces(out: gguf.GGUFWriter, tokenizer: Json) -> None:
    """Write a BERT tokenizer. llama.cpp marks word starts, not continuations."""
    ids = tokenizer["model"]["vocab"]
    special = {added["content"] for added in tokenizer["added_tokens"]}
    tokens = [
        piece
        if piece in special
        else piece[2:]
        if piece.startswith("##")
        else "▁" + piece
        for piece in sorted(ids, key=ids.get)
    ]
    out.add_tokenizer_model("bert")
    write_tokens(out, tokens, tokenizer)
    out.add_bos_token_id(ids["[CLS]"])
    out.add_eos_token_id(ids["[SEP]"])
    out.add_sep_token_id(ids["[SEP]"])
    out.add_add_eos_token(value=True)
    out.add_add_sep_token(
        value=False
    )  # the query's end token already parts it from the text
    out.add_unk_token_id(ids["[UNK]"])
    out.add_pad_token_id(ids["[PAD]"])


def write_unigrams(out: gguf.GGUFWriter, tokenizer: Json) -> None:
    """Write an XLM-RoBERTa tokenizer."""
    tokens = [token for token, _ in tokenizer["model"]["vocab"]]
    out.add_tokenizer_model("t5")
    write_tokens(out, tokens, tokenizer)
    out.add_token_scores([score for _, score in tokenizer["model"]["vocab"]])
    out.add_precompiled_charsmap(
        base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"])
    )
    out.add_add_space_prefix(value=True)
    out.add_remove_extra_whitespaces(value=True)
    out.add_add_bos_token(value=True)
    out.add_add_eos_token(value=True)
    out.add_bos_token_id(tokens.index("<s>"))
    out.add_eos_token_id(tokens.index("</s>"))
    out.add_unk_token_id(tokens.index("<unk>"))
    out.add_pad_token_id(tokens.index("<pad>"))


def mark_segments(weights: dict[str, Tensor]) -> None:
    """Tell a cross-encoder by position where the query ends and the text starts.

    It was trained with a token type for each, and ranks badly under llama.cpp, which
    gives every token the query's. So the positions fade into the text's type where
    queries usually end.
    """
    query, text = weights["embeddings.token_type_embeddings.weight"]
    name = "embeddings.position_embeddings.weight"
    share = np.interp(np.arange(len(weights[name])), QUERY_ENDS, (0, 1))
    weights[name] = (weights[name] + np.outer(share, text - query)).astype(np.float32)


def convert_bert(out: gguf.GGUFWriter, folder: Path, config: Json) -> Tensors:
    """Write an encoder's settings and yield its weights."""
    tokenizer = read_json(folder / "tokenizer.json")
    reranks = config["architectures"] == ["BertForSequenceClassification"]
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(value=False)
    out.add_token_type_count(config["type_vocab_size"])
    out.add_pooling_type(gguf.PoolingType.RANK if reranks else gguf.PoolingType.MEAN)
    if tokenizer["model"]["type"] == "Unigram":
        write_unigrams(out, tokenizer)
    else:
        write_word_pieces(out, tokenizer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    head = {"pooler.dense": "cls", "classifier": "cls.output"}
    weights = {
        source.removeprefix("bert."): tensor for source, tensor in read_tensors(folder)
    }
    if reranks:
        mark_segments(weights)
    for source, tensor in weights.items():
        layer, kind = source.rsplit(".", 1)
        if layer == "embeddings.word_embeddings":  # may have rows that no token uses
            yield "token_embd.weight", tensor[: len(tokenizer["model"]["vocab"])]
        elif layer not in head:
            yield f"{names[layer]}.{kind}", tensor
        elif reranks:
            yield f"{head[layer]}.{kind}", tensor


def convert_llama(out: gguf.GGUFWriter, folder: Path, config: Json) -> Tensors:
    """Write a decoder's settings and yield its weights."""
    tokenizer = read_json(folder / "tokenizer.json")
    settings = read_json(folder / "tokenizer_config.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    head_size = config["hidden_size"] // config["num_attention_heads"]
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(head_size)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    write_tokens(out, sorted(ids, key=ids.get), tokenizer)
    merges = tokenizer["model"]["merges"]
    out.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in merges]
    )
    out.add_bos_token_id(ids[settings["bos_token"]])
    out.add_eos_token_id(ids[settings["eos_token"]])
    out.add_add_bos_token(value=False)
    out.add_chat_template(settings["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, tensor in read_tensors(folder):
        if source.startswith(VISION_PARTS):
            continue
        layer, kind = source.replace(".text_model.", ".").rsplit(".", 1)
        if layer.endswith(("q_proj", "k_proj")):
            # Transformers rotates the halves of a head, and llama.cpp its neighbouring rows.
            halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
            yield f"{names[layer]}.{kind}", halves.swapaxes(1, 2).reshape(tensor.shape)
        else:
            yield f"{names[layer]}.{kind}", tensor


def convert_vision(out: gguf.GGUFWriter, folder: Path, config: Json) -> Tensors:
    """Write the settings of SmolVLM's encoder of pictures and yield its weights."""
    vision = config["vision_config"]
    out.add_clip_has_vision_encoder(value=True)
    out.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    out.add_vision_projector_scale_factor(config["scale_factor"])
    out.add_vision_projection_dim(config["text_config"]["hidden_size"])
    out.add_vision_block_count(vision["num_hidden_layers"])
    out.add_vision_embedding_length(vision["hidden_size"])
    out.add_vision_feed_forward_length(vision["intermediate_size"])
    out.add_vision_head_count(vision["num_attention_heads"])
    out.add_vision_attention_layernorm_eps(vision["layer_norm_eps"])
    out.add_vision_use_gelu(value=True)
    out.add_vision_patch_size(vision["patch_size"])
    out.add_vision_image_size(vision["image_size"])
    # The original cuts a picture into up to 16 tiles, each of which takes seconds.
    out.add_vision_preproc_image_size(vision["image_size"])
    out.add_vision_image_mean([0.5] * 3)  # SigLIP scales colours to -1..1
    out.add_vision_image_std([0.5] * 3)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, vision["num_hidden_layers"])
    for source, tensor in read_tensors(folder):
        if source.startswith(VISION_PARTS):
            layer, kind = source.rsplit(".", 1)
            yield f"{names[layer]}.{kind}", tensor


def finish(out: gguf.GGUFWriter, tensors: Tensors) -> None:
    """Add the weights and write the file."""
    for name, tensor in tensors:
        out.add_tensor(name, tensor)  # as float16, a portable llama.cpp takes four times as long
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def main(model: str, cache: str, output: str) -> None:
    """Convert one model."""
    # By name, since a mirror may serve a model's files and not their listing.
    paths = [hf_hub_download(model, name, cache_dir=cache) for name in FILES]
    folder = Path(paths[0]).parent
    config = read_json(folder / "config.json")
    if "vision_config" in config:
        encoder = gguf.GGUFWriter(Path(output).with_suffix(".mmproj"), "clip")
        finish(encoder, convert_vision(encoder, folder, config))
        config = config["text_config"]
    out = gguf.GGUFWriter(output, config["model_type"])
    out.add_name(model)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    convert = {"bert": convert_bert, "llama": convert_llama}[config["model_type"]]
    finish(out, convert(out, folder, config))


if __name__ == "__main__":
    main(*sys.argv[1:])
