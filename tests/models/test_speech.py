"""A Piper voice speaks, and Whisper writes down what it says."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from pairs import Pair, next_past
from piper.phoneme_ids import phonemes_to_ids
from piper.phonemize_espeak import EspeakPhonemizer

from bench.models import exported

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = ["Good morning.", "The quick brown fox jumps over the lazy dog."]


class Voice:
    def __init__(self):
        self.pair = Pair(Path(hf_hub_download("rhasspy/piper-voices", VOICE)))
        self.config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", VOICE + ".json")).read_text())

    def inputs(self, sentence, noisy):
        (phonemes,) = EspeakPhonemizer().phonemize(self.config["espeak"]["voice"], sentence)
        ids = phonemes_to_ids(phonemes, self.config["phoneme_id_map"])
        usual = self.config["inference"]
        scales = [usual["noise_scale"] * noisy, usual["length_scale"], usual["noise_w"] * noisy]
        return {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.float32(scales)}


@pytest.fixture(scope="module")
def voice():
    return Voice()


def resample(samples, rate, new_rate):
    count = len(samples) * new_rate // rate
    return np.fft.irfft(np.fft.rfft(samples), count) * new_rate / rate


def words(sentence):
    return re.findall(r"[a-z]+", sentence.lower())


@pytest.mark.parametrize("sentence", SENTENCES)
def test_the_voice_without_its_noise_agrees(voice, sentence):
    assert voice.pair(**voice.inputs(sentence, noisy=False))["output"].std() > 0.01


def test_whisper_transcribes_the_voice(voice):
    from transformers import WhisperProcessor

    folder = exported("openai/whisper-tiny", "automatic-speech-recognition-with-past")
    processor = WhisperProcessor.from_pretrained(folder)
    encoder, decoder = Pair(folder / "encoder_model.onnx"), Pair(folder / "decoder_model_merged.onnx")
    prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    end = processor.tokenizer.eos_token_id

    for sentences in (SENTENCES[1:], SENTENCES):
        spoken = [voice.pair.graph.run(voice.inputs(sentence, noisy=True))["output"].ravel() for sentence in sentences]
        clips = [resample(clip, voice.config["audio"]["sample_rate"], 16000) for clip in spoken]
        features = processor(clips, sampling_rate=16000, return_tensors="np")["input_features"]
        memory = encoder(input_features=features)["last_hidden_state"]

        ids = written = np.array([processor.tokenizer.convert_tokens_to_ids(prompt)] * len(clips))
        past = decoder.empty_past(len(clips))
        for step in range(14):
            position = np.arange(written.shape[1])[-ids.shape[1] :]
            flag = np.array([step > 0])
            outputs = decoder(
                input_ids=ids, encoder_hidden_states=memory, cache_position=position, use_cache_branch=flag, **past
            )
            ids = np.where(written[:, -1:] == end, end, outputs["logits"][:, -1:].argmax(-1))
            written, past = np.hstack([written, ids]), next_past(past, outputs)
        transcripts = processor.batch_decode(written, skip_special_tokens=True)
        print(transcripts)
        assert list(map(words, transcripts)) == list(map(words, sentences))
