#include "render/snippets.h"

#include <vector>

#include "base/escape.h"
#include "base/format.h"
#include "base/scan.h"
#include "base/units.h"

namespace runmeter {
namespace {

int64_t divide_up(int64_t amount, int64_t parts) { return (amount + parts - 1) / parts; }

std::string in_whole_units(int64_t bytes, std::string_view mebibytes, std::string_view gibibytes) {
  if (bytes % kGiB == 0) return format("{}{}", bytes / kGiB, gibibytes);
  return format("{}{}", divide_up(bytes, kMiB), mebibytes);
}

std::string for_slurm(const Advice& advice) {
  const auto& layout = advice.layout;
  // Slurm counts CPUs for a task, but memory and GPUs for a node.
  const int64_t recordings = layout.siblings + 1;
  std::vector<std::string> options;
  if (layout.nodes > 1) options.push_back(format("--nodes={}", layout.nodes));
  if (layout.tasks * recordings > 1) options.push_back(format("--ntasks-per-node={}", layout.tasks * recordings));
  if (advice.cpus) options.push_back(format("--cpus-per-task={}", divide_up(*advice.cpus, layout.tasks)));
  if (advice.memory_bytes) options.push_back("--mem=" + in_whole_units(*advice.memory_bytes * recordings, "M", "G"));
  if (advice.gpus > 0) options.push_back(format("--gres=gpu:{}", advice.gpus * recordings));
  return format("#SBATCH {}", join(options, " "));
}

std::string for_kubernetes(const Advice& advice) {
  std::vector<std::string> requests;
  std::vector<std::string> limits;
  if (advice.cpus) requests.push_back(format("cpu: {}", *advice.cpus));
  if (advice.memory_bytes) {
    requests.push_back("memory: " + in_whole_units(*advice.memory_bytes, "Mi", "Gi"));
    limits.push_back(requests.back());
  }
  if (advice.gpus > 0)
    limits.push_back(format("{}.com/gpu: {}", advice.gpu_vendor == "amd" ? "amd" : "nvidia", advice.gpus));
  return format("resources: {{requests: {{{}}}, limits: {{{}}}}}", join(requests, ", "), join(limits, ", "));
}

std::string for_metaflow(const Advice& advice) {
  std::vector<std::string> arguments;
  if (advice.cpus) arguments.push_back(format("cpu={}", *advice.cpus));
  if (advice.memory_bytes) arguments.push_back(format("memory={}", divide_up(*advice.memory_bytes, kMiB)));
  if (advice.gpus > 0) arguments.push_back(format("gpu={}", advice.gpus));
  return format("@resources({})", join(arguments, ", "));
}

/// A selector is a regular expression in a Groovy string, and a leading ! negates it.
std::string to_selector(std::string_view name) {
  std::string selector;
  for (const char c : printable(name)) {
    if (std::string_view("\\.^$|?*+()[]{}!").find(c) != std::string_view::npos) selector += "\\\\";
    if (c == '\\' || c == '\'') selector += '\\';
    selector += c;
  }
  return selector;
}

std::string for_nextflow(const Advice& advice) {
  std::vector<std::string> directives;
  if (advice.cpus) directives.push_back(format("cpus = {}", *advice.cpus));
  if (advice.memory_bytes)
    directives.push_back(format("memory = '{}'", in_whole_units(*advice.memory_bytes, " MB", " GB")));
  if (advice.gpus > 0) directives.push_back(format("accelerator = {}", advice.gpus));
  return format("process {{ withName: '{}' {{ {} }} }}", to_selector(advice.name), join(directives, "; "));
}

std::string for_runner(const Advice& advice) { return printable(advice.runs_on); }

}  // namespace

const std::array<SnippetFormat, 5>& snippet_formats() {
  static constexpr std::array<SnippetFormat, 5> kFormats = {{{"slurm", "Slurm", for_slurm},
                                                             {"kubernetes", "Kubernetes", for_kubernetes},
                                                             {"metaflow", "Metaflow", for_metaflow},
                                                             {"nextflow", "Nextflow", for_nextflow},
                                                             {"runs-on", "Runner", for_runner}}};
  return kFormats;
}

std::vector<SnippetFormat> snippet_formats_for(const Advice& advice) {
  std::vector<SnippetFormat> formats(snippet_formats().begin(), snippet_formats().end());
  std::erase_if(formats, [&](const SnippetFormat& snippet) { return snippet.write(advice).empty(); });
  return formats;
}

}  // namespace runmeter
