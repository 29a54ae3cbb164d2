#include "commands.h"
#include "console.h"

namespace weft::cli {

Graph load_at_sizes(const Options& options, LoadOptions load) {
  const Progress progress("loading");
  Graph graph = load_model(options.model, load);
  if (options.inputs.dims.empty()) return graph;
  choose_sizes(graph.signature, {}, options.inputs.dims);  // refuses names that the model lacks
  load.sizes = parse_sizes(options.inputs.dims);
  return load_model(options.model, load);
}

void convert_command(const Options& options) {
  const Graph graph = load_at_sizes(options, {});
  const SaveReport report = with_progress("saving", [&] { return save_model(graph, options.output, options.save); });
  for (const auto& [role, from, to] : report.renamed) print_line("{} {} is now {}", role, quote(from), quote(to));
  for (const std::filesystem::path& file : report.files) print_line("saved {}", quote(file.string()));
}

}  // namespace weft::cli
