"""Training with the backend: over two processes, and in the example."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

WORKER = """
import json, sys, torch, torch.distributed as dist, torch.nn.functional as F
from torch import nn

rank = int(sys.argv[1])
dist.init_process_group("gloo", init_method=f"file://{sys.argv[2]}", rank=rank, world_size=2)

def train(compile):
    torch.manual_seed(0)
    net = nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1, padding_mode="reflect"), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(128, 2500), nn.Tanh(), nn.Linear(2500, 3),
    )
    # The weights fill two buckets, so Dynamo cuts the graph between them.
    model = compile(nn.parallel.DistributedDataParallel(net, bucket_cap_mb=1))
    optimizer, losses = torch.optim.SGD(net.parameters(), lr=0.01), []
    torch.manual_seed(1 + rank)
    x, labels = torch.randn(8, 1, 8, 8), torch.randint(3, (8,))
    for _ in range(12):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses + [sum(p.sum().item() for p in net.parameters())]

own = train(lambda model: torch.compile(model, backend="weft", options={"strict": True}))
print(json.dumps([own, train(lambda model: model)]))
dist.destroy_process_group()
"""


def test_distributed_data_parallel_matches_eagers_losses(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", WORKER]
    workers = [
        subprocess.Popen(
            [*command, rank, tmp_path / "store"], stdout=subprocess.PIPE, env=environment
        )
        for rank in "01"
    ]
    try:
        results = np.array([json.loads(worker.communicate(timeout=250)[0]) for worker in workers])
    finally:
        for worker in workers:
            worker.kill()
    own, eager = results[:, 0], results[:, 1]
    np.testing.assert_allclose(own, eager, rtol=1e-3)
    assert (own[:, -2] < 0.8 * own[:, 0]).all()
    # Other data, and yet the same weights.
    assert own[0, 0] != own[1, 0] and own[0, -1] == own[1, -1]


def test_the_example_learns_and_plots(tmp_path):
    script = Path(__file__).parents[2] / "examples/spatial_transformer/train.py"
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, script, tmp_path, "--steps=400"], check=True, env=environment)
    assert np.asarray(Image.open(tmp_path / "loss.png")).std() > 10
