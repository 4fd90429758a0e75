"""The language models' equations as loops over positions and heads. One sequence at a time: x is [n, d]."""

import math

import torch


def affine(layer, x):
    return x @ layer.weight.T + (0 if layer.bias is None else layer.bias)


def layer_norm(norm, x):
    centred = x - x.mean(-1, keepdim=True)
    return centred / (centred.square().mean(-1, keepdim=True) + 1e-5).sqrt() * norm.weight + norm.bias


def waves(position, width):
    angles = [position / 10000 ** (2 * i / width) for i in range(width // 2)]
    return [math.sin(angle) for angle in angles], [math.cos(angle) for angle in angles]


def attention(module, x, heads, remembered=0, positions=None, max_distance=None):
    """Causal attention of the rows after the first `remembered`. With `positions` it is Transformer-XL's."""
    q, k, v = (affine(layer, x).unflatten(-1, (heads, -1)) for layer in (module.q_proj, module.k_proj, module.v_proj))

    def score(i, j, h):
        if positions is None:
            return q[i, h] @ k[j, h]
        sines, cosines = waves(min(i - j, max_distance or math.inf), x.shape[-1])
        r = affine(module.distance_proj, torch.tensor(sines + cosines)).view(heads, -1)[h]
        return (q[i, h] + positions.content_query[h, 0]) @ k[j, h] + (q[i, h] + positions.distance_query[h, 0]) @ r

    def head(i, h):
        scores = torch.stack([score(i, j, h) for j in range(i + 1)]) / math.sqrt(q.shape[-1])
        return scores.softmax(0) @ v[: i + 1, h]

    rows = [torch.cat([head(i, h) for h in range(heads)]) for i in range(remembered, len(x))]
    return affine(module.out_proj, torch.stack(rows))


def local_rnn(module, x, cell, window):
    rnn, zero, rows = module.rnn, torch.zeros(x.shape[-1]), []
    for end in range(len(x)):
        h = c = zero
        for t in range(end - window + 1, end + 1):
            from_input = rnn.weight_ih_l0 @ (x[t] if t >= 0 else zero) + rnn.bias_ih_l0
            from_state = rnn.weight_hh_l0 @ h + rnn.bias_hh_l0
            if cell == "lstm":
                enter, forget, candidate, leave = (from_input + from_state).chunk(4)
                c = forget.sigmoid() * c + enter.sigmoid() * candidate.tanh()
                h = leave.sigmoid() * c.tanh()
            else:
                reset, keep, _ = (from_input + from_state).sigmoid().chunk(3)
                h = keep * h + (1 - keep) * (from_input.chunk(3)[2] + reset * from_state.chunk(3)[2]).tanh()
        rows.append(h)
    return torch.stack(rows)


def join(config, unit, x, s):
    if unit is None:
        return x + s
    read, scale = x, 1
    if config.highway_identity_start:
        read, scale = x / (x.square().mean(-1, keepdim=True) + 1e-6).sqrt(), unit.scale.weight
    t, f = scale * getattr(torch, config.highway_activation)(affine(unit.gate_proj, read)), affine(unit.value_proj, x)
    forms = {"sdu": x + s + t * f, "highway": (1 - t) * x + t * f + s, "gated_attention": x + (1 - t) * s + t * f}
    return forms[config.highway_form]


def logits(model, ids, memory=None):
    """Also gives each layer's inputs, with the memory before them."""
    config, body, inputs = model.config, model.model, []

    def enter(residual, x):
        return layer_norm(residual.norm, x) if config.pre_norm else x

    def leave(residual, x, s):
        x = join(config, residual.highway, x, s)
        return x if config.pre_norm else layer_norm(residual.norm, x)

    x = body.embed_tokens.weight[ids] * math.sqrt(config.d_model)
    if config.backbone == "transformer":
        x = x + torch.stack([torch.tensor(waves(p, config.d_model)).T.flatten() for p in range(len(ids))])
    for index, layer in enumerate(body.layers):
        inputs.append(torch.cat([memory[index], x]) if memory else x)
        if config.backbone == "r_transformer":
            s = local_rnn(layer.local_rnn, enter(layer.local_rnn_residual, x), config.rnn_cell, config.rnn_window)
            x = leave(layer.local_rnn_residual, x, s)
        seen = enter(layer.self_attn_residual, inputs[-1] if memory else x)
        relative = body.positions, config.max_distance
        s = attention(layer.self_attn, seen, config.attention_heads, len(seen) - len(x), *relative)
        x = leave(layer.self_attn_residual, x, s)
        s = affine(layer.ffn.down_proj, affine(layer.ffn.up_proj, enter(layer.ffn_residual, x)).relu())
        x = leave(layer.ffn_residual, x, s)
    return affine(model.lm_head, layer_norm(body.final_norm, x) if config.pre_norm else x), inputs
