"""GraphSeq2Seq's equations as loops over one sentence's nodes and edges, with the model's weights."""

import torch
from torch import cat, sigmoid, tanh

SELF, SUBWORD = 0, 1


def neighbours(node, edges, incoming, cap):
    """(node, relation) pairs."""
    found = [(h if incoming else d, relation) for h, d, relation in edges if (d if incoming else h) == node]
    found.sort(key=lambda pair: (pair[1] == SUBWORD, abs(pair[0] - node), pair[0]))
    return [(node, SELF), *found][:cap]


def graph_states(module, config, x, edges):
    """For each node, [h_T ; h_in ; h_out]."""
    nodes, labels = range(len(x)), module.embed_relations.weight
    lists = [[neighbours(n, edges, incoming, config.max_neighbours) for n in nodes] for incoming in (True, False)]
    x_in, x_out = (
        [tanh(module.edge_proj(sum(cat([x[j], labels[relation]]) for j, relation in side[n]))) for n in nodes]
        for side in lists
    )
    matrix = cat([module.edge_gates.weight, module.step.state_gates.weight], 1)
    c = [torch.zeros(config.graph_dim) for _ in nodes]
    h = [torch.full([config.graph_dim], float(config.initial_graph_state)) for _ in nodes]

    def total(direction, n):
        others = [h[j] for j, _ in lists[direction][n]]
        if config.neighbour_sum == "plain":
            return sum(others)
        a = module.step.attention[direction]
        weights = cat([a.score(tanh(a.k_proj(other) + a.q_proj(h[n]))) for other in others]).softmax(0)
        return sum(weight * other for weight, other in zip(weights, others, strict=True))

    for _ in range(config.graph_steps):
        h_in, h_out = ([total(direction, n) for n in nodes] for direction in (0, 1))
        for n in nodes:
            i, f, o, u = (matrix @ cat([x_in[n], x_out[n], h_in[n], h_out[n]]) + module.edge_gates.bias).chunk(4)
            c[n] = sigmoid(f) * c[n] + sigmoid(i) * tanh(u)
            h[n] = sigmoid(o) * tanh(c[n])
    return [cat([h[n], h_in[n], h_out[n]]) for n in nodes]


def lstm_step(module, suffix, x, h, c):
    w_x, w_h, b_x, b_h = (getattr(module, name + suffix) for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"))
    i, f, u, o = (w_x @ x + b_x + w_h @ h + b_h).chunk(4)
    c = sigmoid(f) * c + sigmoid(i) * tanh(u)
    return sigmoid(o) * tanh(c), c


def bilstm(lstm, xs):
    """The states, and both directions' final ones."""

    def run(suffix, inputs):
        h = c = torch.zeros(lstm.hidden_size)
        for x in inputs:
            h, c = lstm_step(lstm, suffix, x, h, c)
            yield h

    for layer in range(lstm.num_layers):
        forwards, backwards = list(run(f"_l{layer}", xs)), list(run(f"_l{layer}_reverse", xs[::-1]))
        xs = [cat(pair) for pair in zip(forwards, backwards[::-1], strict=True)]
    return xs, cat([forwards[-1], backwards[-1]])


def joined(parts):
    return [cat(node) for node in zip(*parts, strict=True)]


def logits(model, source, edges, target):
    config, encoder, decoder = model.config, model.model.encoder, model.model.decoder
    embeddings, step = encoder.embed_tokens.weight, decoder.step
    words = x = [embeddings[token] for token in source]
    for layer in encoder.highway:
        words = [sigmoid(layer.gate(w)) * tanh(layer.transform(w)) + (1 - sigmoid(layer.gate(w))) * w for w in words]
    parts = [words, graph_states(encoder.graph, config, x, edges)] if config.use_graph else [words]
    if config.encoder_layers:
        parts = parts if config.variant == "separate" else [joined(parts)]
        read = [bilstm(each.lstm, part) for each, part in zip(encoder.sequence, parts, strict=True)]
        memory, final = joined([states for states, _ in read]), cat([last for _, last in read])
    else:
        memory = joined(parts)
        final = sum(memory) / len(memory)

    h, c = (list(half.chunk(config.decoder_layers)) for half in decoder.bridge(final).chunk(2))
    h, context, found = list(map(tanh, h)), torch.zeros_like(final), []
    for token in [config.decoder_start_token_id, *target[:-1]]:
        s = step.input_proj(cat([embeddings[token], context]))
        for k, layer in enumerate(step.layers):
            h[k], c[k] = lstm_step(layer, "", s, h[k], c[k])
            s = h[k]
        weights = cat([step.score(tanh(decoder.k_proj(m) + step.q_proj(s))) for m in memory]).softmax(0)
        context = sum(weight * m for weight, m in zip(weights, memory, strict=True))
        found.append(model.lm_head(decoder.out_proj(cat([s, context]))))
    return torch.stack(found)
