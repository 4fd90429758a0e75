"""Run by `torchrun` for test_devices.py. Each process checks itself against what one process computes alone."""

import copy

import torch
import torch.distributed as dist
from tiny import LIGHT, batch, examples, multihop, transformer, without
from torch.distributed.fsdp import fully_shard
from torch.nn.parallel import DistributedDataParallel

from hf_mhnmt.layers.layer import Layer
from hf_mhnmt.training.weights import whole_model

# The second process gets no context at all, so alone it would use fewer layers and weights than the first.
SHARES = [examples((3, 1)), [without(row, "context", "draft") for row in examples((0, 0, 0), seed=1)]]
CAN_SHARD = hasattr(torch.cpu.Stream, "record_event")  # FSDP does not run on a CPU in PyTorch 2.6
TOKENS = sum(len(row["labels"]) for share in SHARES for row in share)


def frozen(model):
    model.freeze_backbone()
    return model


def sharded(model):
    for module in model.modules():
        if isinstance(module, Layer):
            fully_shard(module)
    return fully_shard(model)


def replicated(model):
    model.activation_checkpointing_enable()  # under which the Trainer does not tolerate unused weights
    return DistributedDataParallel(model, find_unused_parameters=False)


def main():
    models = [transformer(), multihop(share_hops=False), multihop(**LIGHT), frozen(multihop(**LIGHT))]
    alone = [copy.deepcopy(model).train() for model in models]
    losses = [model(**batch(SHARES[0] + SHARES[1])).loss for model in alone]
    for loss in losses:
        loss.backward()

    dist.init_process_group("gloo")
    for model, reference, expected_loss in zip(models, alone, losses, strict=True):
        for spread in (replicated, sharded) if CAN_SHARD else (replicated,):
            own = copy.deepcopy(model).train()
            wrapped = spread(own)
            loss = wrapped(**batch(SHARES[dist.get_rank()]), num_items_in_batch=TOKENS).loss
            (loss * dist.get_world_size()).backward()
            loss = loss.detach()
            dist.all_reduce(loss)
            torch.testing.assert_close(loss, expected_loss)
            for (name, found), expected in zip(own.named_parameters(), reference.parameters(), strict=True):
                if expected.grad is not None:
                    gradient = found.grad.full_tensor() if spread is sharded else found.grad
                    torch.testing.assert_close(
                        gradient, expected.grad, atol=1e-4, rtol=1e-3, msg=f"{spread.__name__}: {name}"
                    )
            with torch.no_grad():
                own.eval()(**batch(SHARES[dist.get_rank()]))  # evaluation must not hang either
            torch.testing.assert_close(whole_model(own).state_dict(), model.state_dict())
    print("agreed")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
