// Graphs, and the executable copies of them.

#include "emulator/driver/Operations.h"

#include <algorithm>

namespace weft::emulator {
namespace {

/// A node that was added by a call, not by a capture, and so can be named.
struct NamedNode {
  const Graph *graph;
  size_t index;
  CUgraphNodeType type;
  Context *context;
};

struct Executable {
  /// Keeps the address unique, by which nodes are recognised.
  std::shared_ptr<const Graph> source;
  Graph graph;
  std::shared_ptr<Work> lastLaunch;
};

auto &graphs =
    immortal<Handles<CUgraph, Graph>>("graph", CUDA_ERROR_INVALID_VALUE, &counters.liveGraphs);
auto &executables = immortal<Handles<CUgraphExec, Executable>>(
    "executable graph", CUDA_ERROR_INVALID_VALUE, &counters.liveGraphs);
auto &namedNodes = immortal<Handles<CUgraphNode, NamedNode>>("node", CUDA_ERROR_INVALID_VALUE);

size_t indexIn(const Graph &graph, CUgraphNode handle) {
  const NamedNode &node = *namedNodes[handle];
  if (node.graph != &graph)
    refuse(CUDA_ERROR_INVALID_VALUE, "the node is of another graph");
  return node.index;
}

void addNode(CUgraphNode *result, CUgraph handle, const CUgraphNode *dependencies, size_t count,
             CUgraphNodeType type, KernelOperation operation) {
  required(result);
  Graph &graph = *graphs[handle];
  Graph::Node node{std::move(operation.operation)};
  for (size_t i = 0; i < count; ++i) {
    size_t index = indexIn(graph, (&required(dependencies))[i]);
    if (std::ranges::count(node.after, index))
      refuse(CUDA_ERROR_INVALID_VALUE, "a dependency is given twice");
    node.after.push_back(index);
  }
  *result = namedNodes.add(
      std::make_shared<NamedNode>(NamedNode{&graph, graph.nodes.size(), type, operation.context}));
  graph.nodes.push_back(std::move(node));
}

void updateNode(CUgraphExec handle, CUgraphNode node, CUgraphNodeType type,
                KernelOperation operation) {
  Executable &executable = *executables[handle];
  size_t index = indexIn(*executable.source, node);
  if (index >= executable.graph.nodes.size())
    refuse(CUDA_ERROR_INVALID_VALUE, "the node was added after the graph was instantiated");
  if (namedNodes[node]->type != type || namedNodes[node]->context != operation.context)
    refuse(CUDA_ERROR_INVALID_VALUE, "a node's type and context cannot change");
  executable.graph.nodes[index].operation = std::move(operation.operation);
}

KernelOperation fillNode(const CUDA_MEMSET_NODE_PARAMS &fill, CUcontext context) {
  if (fill.width == 0 || fill.height == 0)
    refuse(CUDA_ERROR_INVALID_VALUE, "a memset node is empty");
  if (fill.elementSize != 1 || fill.height != 1)
    refuse(CUDA_ERROR_NOT_SUPPORTED, "a memset node is modelled only as one row of bytes");
  return {fillOperation(fill.dst, fill.value, fill.width), &contextOf(context)};
}

} // namespace

CUgraph addGraph(Graph graph) { return graphs.add(std::make_shared<Graph>(std::move(graph))); }

} // namespace weft::emulator

using namespace weft::emulator;

CUresult cuGraphCreate(CUgraph *result, unsigned flags) {
  return call(__func__, [&] {
    required(result);
    checkFlags(flags, 0);
    *result = addGraph({});
  });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return call(__func__, [&] {
    auto graph = graphs.remove(handle);
    namedNodes.removeIf([&](const NamedNode &node) { return node.graph == graph.get(); });
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode *result, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  return call(__func__, [&] {
    currentContext();
    addNode(result, graph, dependencies, count, CU_GRAPH_NODE_TYPE_KERNEL,
            launchOperation(required(parameters)));
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode *result, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS *parameters,
                              CUcontext context) {
  return call(__func__, [&] {
    addNode(result, graph, dependencies, count, CU_GRAPH_NODE_TYPE_MEMSET,
            fillNode(required(parameters), context));
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *result, CUgraph handle,
                                     unsigned long long flags) {
  return call(__func__, [&] {
    required(result);
    checkFlags(flags, 0);
    currentContext();
    *result =
        executables.add(std::make_shared<Executable>(Executable{graphs[handle], *graphs[handle]}));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
  return call(__func__, [&] { executables.remove(handle); });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *parameters) {
  return call(__func__, [&] {
    updateNode(executable, node, CU_GRAPH_NODE_TYPE_KERNEL, launchOperation(required(parameters)));
  });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS *parameters,
                                        CUcontext context) {
  return call(__func__, [&] {
    updateNode(executable, node, CU_GRAPH_NODE_TYPE_MEMSET,
               fillNode(required(parameters), context));
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream streamHandle) {
  return call(__func__, [&] {
    Executable &executable = *executables[handle];
    auto stream = streamOf(streamHandle);
    checkNotCapturing(*stream);
    auto start = enqueue(*stream, {}, {executable.lastLaunch});
    std::vector<std::shared_ptr<Work>> all;
    for (const Graph::Node &node : executable.graph.nodes) {
      Work work{stream->context, node.operation, {start}};
      for (size_t index : node.after)
        work.after.push_back(all[index]);
      if (node.operation.count)
        node.operation.count();
      all.push_back(std::make_shared<Work>(std::move(work)));
    }
    // Dependencies are completed from the last, so nodes that lack an edge run in reverse.
    executable.lastLaunch = enqueue(*stream, {}, std::move(all));
    ++counters.graphLaunches;
  });
}
