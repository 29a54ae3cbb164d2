"""Builds a small convolutional classifier with a named batch size, and runs it on arrays and on tensors."""

import numpy as np
import weftnn

rng = np.random.default_rng(0)
filters = rng.standard_normal((8, 1, 3, 3), np.float32)
weights = rng.standard_normal((8, 10), np.float32)

context = weftnn.Context()
b = weftnn.GraphBuilder(context)
pixels = b.input("pixels", "uint8", [weftnn.Dimension("batch", max_size=64), 1, 28, 28])
x = b.cast(pixels, "float32") / 255 - 0.5
x = b.relu(b.conv2d(x, filters, strides=[2, 2], label="stem"))
x = b.reshape(b.average_pool2d(x), [x.shape[0], 8])
graph = b.build({"probabilities": b.softmax(x @ weights, 1)})
print(graph)

# Arrays in, new arrays out.
images = rng.integers(0, 256, (3, 1, 28, 28), np.uint8)
print("run:", graph.run({"pixels": images})["probabilities"].argmax(axis=1))

# The same in memory of the caller's own.
shape = graph.compute_shapes({"pixels": images.shape})["probabilities"]
probabilities = np.empty(shape, np.float32)
context.dispatch(
    graph, {"pixels": context.import_tensor(images)}, {"probabilities": context.import_tensor(probabilities)}
)
print("dispatch:", probabilities.argmax(axis=1))
