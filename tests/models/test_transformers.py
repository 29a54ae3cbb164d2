"""Hugging Face's transformers, as Optimum exports them, agree with ONNX Runtime at several sizes from one load."""

import numpy as np
from pairs import Pair, next_past

from bench.inputs import sentence_inputs
from bench.models import exported


def tokenize(folder, sentences):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer, dict(tokenizer(sentences, padding=True, return_tensors="np"))


def test_vit():
    vit = Pair(exported("google/vit-base-patch16-224", "image-classification") / "model.onnx")
    for batch in (1, 2):
        vit(pixel_values=np.random.default_rng(batch).standard_normal((batch, 3, 224, 224), np.float32))


def test_bert():
    bert = Pair(exported("google-bert/bert-base-uncased", "feature-extraction") / "model.onnx")
    for length, batch in ((1, 1), (9, 3), (128, 1)):
        bert(**sentence_inputs(length, batch))


def test_gpt2_continues_a_text_from_its_past():
    folder = exported("openai-community/gpt2", "text-generation-with-past")
    gpt2 = Pair(folder / "model.onnx")
    for prompts, continuation in ((["One, two, three,"], " four, five"), (["A B C D", "1 2 3 4"], " E F G")):
        tokenizer, tokens = tokenize(folder, prompts)
        ids, past, said = tokens["input_ids"], gpt2.empty_past(len(prompts)), []
        positions = np.indices(ids.shape)[1]
        for _ in range(3):
            mask = np.ones((len(prompts), positions.max() + 1), np.int64)
            outputs = gpt2(input_ids=ids, position_ids=positions, attention_mask=mask, **past)
            ids, positions = outputs["logits"][:, -1:].argmax(-1), positions[:, -1:] + 1
            past = next_past(past, outputs)
            said.append(ids[0, 0])
        assert tokenizer.decode(said) == continuation


def test_t5_translates():
    folder = exported("google-t5/t5-small", "text2text-generation-with-past")
    encoder, decoder = Pair(folder / "encoder_model.onnx"), Pair(folder / "decoder_model_merged.onnx")
    house = "translate English to German: The house is wonderful."
    for prompts in ([house], [house, "summarize: " + "It rained all day, and so we stayed at home. " * 3]):
        tokenizer, tokens = tokenize(folder, prompts)
        memory = {"encoder_hidden_states": encoder(**tokens)["last_hidden_state"]}
        memory["encoder_attention_mask"] = tokens["attention_mask"]
        ids, past, said = np.zeros((len(prompts), 1), np.int64), decoder.empty_past(len(prompts)), []
        for step in range(6):
            outputs = decoder(input_ids=ids, use_cache_branch=np.array([step > 0]), **memory, **past)
            ids, past = outputs["logits"].argmax(-1), next_past(past, outputs)
            said.append(ids[0, 0])
        assert tokenizer.decode(said, skip_special_tokens=True) == "Das Haus ist wunderbar."
