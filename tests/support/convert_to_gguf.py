"""Converts SmolLM3-3B to a 4-bit GGUF file for llama.cpp, whose packages come without a converter.

pip install gguf huggingface_hub ml_dtypes safetensors
python tests/support/convert_to_gguf.py smollm3.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (registers bfloat16 with numpy)
from huggingface_hub import snapshot_download
from safetensors import safe_open

MODEL_NAME = "HuggingFaceTB/SmolLM3-3B"
# The model's own template with reasoning turned off. The original uses a tag that only `transformers` implements.
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'system' %}## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n{% endif %}"
    "{{ message.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n<think>\n\n</think>\n"
)


def add_architecture(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer, model_directory):
    tokenizer = json.loads((model_directory / "tokenizer.json").read_bytes())
    added_tokens = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    token_ids = tokenizer["model"]["vocab"] | added_tokens
    tokens = sorted(token_ids, key=token_ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in added_tokens else gguf.TokenType.NORMAL for token in tokens]
    )
    vocabulary = gguf.SpecialVocab(model_directory, load_merges=True)
    vocabulary.chat_template = CHAT_TEMPLATE
    vocabulary.add_to_gguf(writer)


def add_weights(writer, shard_path, config):
    tensor_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    head_counts = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(shard_path, "numpy") as shard:
        for name in shard.keys():  # noqa: SIM118  (not a dict)
            weights, data_type = shard.get_tensor(name).astype("float32"), gguf.GGMLQuantizationType.F32
            if head_count := head_counts.get(name.split(".")[-2]):  # llama.cpp interleaves the halves of each head
                weights = weights.reshape(head_count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
            if weights.ndim == 2:
                data_type = gguf.GGMLQuantizationType.Q8_0 if "embed" in name else gguf.GGMLQuantizationType.Q4_0
            tensor_name = tensor_names.get_name(name, (".weight",))
            writer.add_tensor(tensor_name, gguf.quantize(weights, data_type), raw_dtype=data_type)


def convert_model(output_path):
    model_directory = Path(snapshot_download(MODEL_NAME, allow_patterns=["*.json", "*.safetensors"]))
    config = json.loads((model_directory / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output_path, "smollm3")
    add_architecture(writer, config)
    add_tokenizer(writer, model_directory)
    for shard_path in sorted(model_directory.glob("*.safetensors")):
        add_weights(writer, shard_path, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert_model(sys.argv[1])
