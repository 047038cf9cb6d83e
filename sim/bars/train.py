"""Train a small convolutional network with Brevitas, and write bars.onnx and images.npy into this folder.

    pip install torch brevitas onnxscript onnxoptimizer
    python sim/bars/train.py

An image is 6 by 6 pixels of noise, with no bar (class 0), a bright row (1) or a bright column (2).
"""

from pathlib import Path

import numpy as np
import torch
from brevitas import nn as qnn
from brevitas.export import export_qonnx

HERE = Path(__file__).parent

torch.manual_seed(0)
images = 0.5 * torch.rand(600, 1, 6, 6)
labels = torch.arange(600) % 3
for image, label, place in zip(images, labels, torch.randint(6, (600,)), strict=True):
    if label == 1:
        image[0, place, :] += 0.5
    elif label == 2:
        image[0, :, place] += 0.5

model = torch.nn.Sequential(
    qnn.QuantReLU(bit_width=4),  # Quantises the pixels.
    qnn.QuantConv2d(1, 4, 3, padding=1, weight_bit_width=3),
    torch.nn.BatchNorm2d(4),
    qnn.QuantReLU(bit_width=2),
    torch.nn.MaxPool2d(2),
    torch.nn.Flatten(),
    qnn.QuantLinear(36, 3, weight_bit_width=3),
)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(150):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()

export_qonnx(model.eval(), images[:1], str(HERE / "bars.onnx"), dynamo=False)
np.save(HERE / "images.npy", images[:6].numpy())
print("PyTorch's classes:", model(images[:6]).argmax(dim=1).tolist())
