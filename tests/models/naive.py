"""The papers' equations, one sentence and one head at a time. Only the weights come from the model."""

import math

import torch


def positions(length, width):
    def entry(position, feature):
        angle = position / 10000 ** (2 * (feature // 2) / width)
        return math.cos(angle) if feature % 2 else math.sin(angle)

    return torch.tensor([[entry(position, feature) for feature in range(width)] for position in range(length)])


class Naive:
    def __init__(self, model):
        self.config = model.config
        self.weights = model.state_dict()

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def norm(self, name, x):
        return standardise(x) * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def embed(self, ids):
        width = self.config.d_model
        return self.weights["model.encoder.embed_tokens.weight"][ids] * math.sqrt(width) + positions(len(ids), width)

    def mha(self, name, queries, memory, sees=lambda i, j: True, bias=0):
        q, k, v = (self.linear(f"{name}.{p}_proj", x) for p, x in (("q", queries), ("k", memory), ("v", memory)))
        width = self.config.d_model // self.config.num_attention_heads
        output = torch.zeros_like(q)
        for i in range(len(q)):
            keys = [j for j in range(len(k)) if sees(i, j)]
            for start in range(0, self.config.d_model, width):
                head = slice(start, start + width)
                output[i, head] = (k[keys, head] @ q[i, head] / math.sqrt(width) + bias).softmax(0) @ v[keys, head]
        return self.linear(f"{name}.out_proj", output)

    def self_attention(self, layer, x, causal):
        radius = math.inf if self.config.attention_radius is None else self.config.attention_radius
        update = self.mha(f"{layer}.self_attn", x, x, lambda i, j: abs(i - j) <= radius and not (causal and j > i))
        return self.norm(f"{layer}.self_attn_residual.norm", x + update)

    def feed_forward(self, layer, x):
        update = self.linear(f"{layer}.ffn.down_proj", self.linear(f"{layer}.ffn.up_proj", x).relu())
        return self.norm(f"{layer}.ffn_residual.norm", x + update)

    def att(self, hop, q, m, bias=0):
        return self.norm(f"{hop}.residual.norm", q + self.mha(f"{hop}.attention.attn", q, m, bias=bias))

    def hops_and_gate(self, layer, bypass, sentences):
        if not sentences:
            return bypass
        config, name = self.config, f"{layer}.context"
        if config.context_mode == "concat":
            ages = torch.tensor([len(sentences) - 1 - index for index, words in enumerate(sentences) for _ in words])
            hopped = self.att(f"{name}.hops.0", bypass, torch.cat(sentences), -config.distance_penalty * ages)
        elif config.context_mode == "hierarchical":
            summaries = torch.stack([standardise(self.mha(f"{name}.words.attn", bypass, s)) for s in sentences], 1)
            hopped = torch.cat([self.att(f"{name}.hops.0", q[None], m) for q, m in zip(bypass, summaries, strict=True)])
        else:
            hopped, order = bypass, list(enumerate(sentences))
            for index, sentence in order if config.direction == "left_to_right" else order[::-1]:
                hopped = self.att(
                    f"{name}.hops.{0 if config.share_hops else len(sentences) - 1 - index}", hopped, sentence
                )
        if not config.context_gate:
            return hopped
        w_a, w_b = self.weights[f"{name}.gate.proj.weight"].T.chunk(2)
        a = torch.sigmoid(bypass @ w_a + hopped @ w_b)
        return a * hopped + (1 - a) * bypass

    def encode(self, stack, depth, ids, context=()):
        x = self.embed(ids)
        for layer in (f"model.{stack}.layers.{index}" for index in range(depth)):
            x = self.feed_forward(layer, self.hops_and_gate(layer, self.self_attention(layer, x, False), context))
        return x

    def sentences(self, side, sentences):
        return [self.encode(f"context.{side}_encoder", self.config.sentence_encoder_layers, ids) for ids in sentences]

    def logits(self, input_ids, labels, source_context_ids=(), target_context_ids=(), draft_ids=None):
        source = self.encode(
            "encoder", self.config.encoder_layers, input_ids, self.sentences("source", source_context_ids)
        )
        y = self.embed([self.config.decoder_start_token_id, *labels[:-1]])
        for layer in (f"model.decoder.layers.{index}" for index in range(self.config.decoder_layers)):
            y = self.self_attention(layer, y, causal=True)
            if draft_ids:
                y = self.att(f"{layer}.context.draft", y, self.sentences("target", [draft_ids])[0])
            y = self.hops_and_gate(layer, y, self.sentences("target", target_context_ids))
            y = self.norm(f"{layer}.cross_attn_residual.norm", y + self.mha(f"{layer}.cross_attn", y, source))
            y = self.feed_forward(layer, y)
        return y @ self.weights["model.encoder.embed_tokens.weight"].T


def standardise(x):
    return (x - x.mean(-1, keepdim=True)) / torch.sqrt(x.var(-1, unbiased=False, keepdim=True) + 1e-5)
