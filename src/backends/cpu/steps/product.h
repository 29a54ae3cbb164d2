#pragma once

#include <functional>

#include "backends/cpu/planner.h"

namespace weft::cpu {

/// Matrix products with packed right-hand sides, whose results together are that of the node in hand.
struct Product {
  /// One of the products: an item of a batch, or a group of a convolution.
  struct Part {
    int64_t a_offset, b_offset;
    int64_t first_row, first_column;  ///< In the result.
  };
  using Parts = SmallVector<Part, 1>;
  /// Fills in PanelProduct::a for some rows.
  using FindRows = std::function<void(const Frame&, int64_t first_row, int64_t rows, const float** table)>;

  int64_t rows, segments, depth, columns;  ///< Of each part.
  Parts parts;
  FindRows find_rows;
  Encoding encoding;      ///< Of the right-hand sides, which pack_weights made.
  int64_t line_rows = 0;  ///< For a node that has begun a Layer, the rows in each of its lines.
};

/// Blocks the work for the caches, shares it among the threads, and runs the node's epilogue on each block.
void add_product(Planner& planner, Product product);

}  // namespace weft::cpu
