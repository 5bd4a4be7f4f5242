#include "opencl/Plan.h"

namespace ingot::runtime::opencl {

cl_mem Buffers::find(const format::Argument &argument) const {
  switch (argument.space()) {
  case format::Space::Weights:
    return weights;
  case format::Space::State:
    return state;
  case format::Space::Arena:
    return arena;
  case format::Space::Input:
    return ports.input(argument.index());
  case format::Space::Output:
    return ports.output(argument.index());
  case format::Space::Status:
    return status;
  case format::Space::Sizes:
    return sizes;
  }
  return nullptr;
}

Status Plan::open(Queue &owner, const Commands &commands, cl_program program,
                  const Buffers &buffers, bool profiling) {
  queue = &owner;
  takesStatus = false;
  if (profiling)
    INGOT_TRY(timings.allocate(countLaunches(commands)));
  arena = buffers.arena;
  return prepare(root, commands, program, buffers);
}

Status Plan::prepare(Array<Node> &nodes, const Commands &commands, cl_program program,
                     const Buffers &buffers) {
  INGOT_TRY(nodes.allocate(commands.size()));
  int32_t stage = 0;
  for (uint32_t i = 0; i < commands.size(); ++i) {
    Node &node = nodes[i];
    node.stage = stage += commands[i]->action_as_EndStage() != nullptr;
    if (const format::Repeat *repeat = commands[i]->action_as_Repeat()) {
      node.repeat = repeat;
      INGOT_TRY(prepare(node.body, *repeat->body(), program, buffers));
      continue;
    }
    node.launch = commands[i]->action_as_Launch();
    if (const Status status = node.launch ? prepareLaunch(node, program, buffers) : INGOT_OK)
      return blame(*node.launch, status);
  }
  return INGOT_OK;
}

Status Plan::prepareLaunch(Node &node, cl_program program, const Buffers &buffers) {
  const format::Launch &launch = *node.launch;
  INGOT_CL_CREATE(node.kernel, queue->driver(), clCreateKernel, program, launch.kernel()->c_str());
  INGOT_TRY(checkKernelLimits(node));
  return setArguments(node, buffers);
}

Status Plan::rebindNodes(const Array<Node> &nodes, const Buffers &buffers) {
  for (const Node &node : nodes)
    INGOT_TRY(node.launch ? setArguments(node, buffers) : rebindNodes(node.body, buffers));
  return INGOT_OK;
}

Status Plan::setArguments(const Node &node, const Buffers &buffers) {
  cl_uint index = 0;
  for (const format::Argument *argument : *node.launch->arguments()) {
    takesStatus |= argument->space() == format::Space::Status;
    cl_mem buffer = buffers.find(*argument);
    INGOT_CL_CALL(queue->driver(), clSetKernelArg, node.kernel.get(), index++, sizeof(cl_mem),
                  &buffer);
  }
  if (node.launch->values())
    for (const int32_t value : *node.launch->values())
      INGOT_CL_CALL(queue->driver(), clSetKernelArg, node.kernel.get(), index++, sizeof value,
                    &value);
  return INGOT_OK;
}

// A kernel that needs many registers may get smaller groups than the device's largest.
Status Plan::checkKernelLimits(const Node &node) const {
  const Device &device = queue->context().device;
  size_t limit = 0;
  INGOT_CL_CALL(queue->driver(), clGetKernelWorkGroupInfo, node.kernel.get(), device.id,
                CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, nullptr);
  if (node.launch->group_size() > limit)
    return fail(INGOT_UNSUPPORTED, "it needs work-groups of %u items, and %s allows it %zu",
                node.launch->group_size(), device.name.data(), limit);
  return INGOT_OK;
}

Status Plan::enqueue(int32_t stage, const int64_t *table) {
  timingsUsed = 0;
  sizes = table;
  for (const Node &node : root)
    if (node.stage == stage)
      INGOT_TRY(enqueueNode(node, 0));
  return INGOT_OK;
}

Status Plan::enqueueNode(const Node &node, size_t iteration) {
  if (node.launch)
    return enqueueLaunch(node, iteration);
  const auto count =
      size_t(node.repeat ? sizeOr(node.repeat->count_slot(), node.repeat->count()) : 0);
  for (size_t i = 0; i < count; ++i)
    INGOT_TRY(enqueueIteration(node, iteration * count + i));
  return INGOT_OK;
}

Status Plan::enqueueNodes(const Array<Node> &nodes, size_t iteration) {
  for (const Node &node : nodes)
    INGOT_TRY(enqueueNode(node, iteration));
  return INGOT_OK;
}

Status Plan::enqueueIteration(const Node &loop, size_t iteration) {
  const int64_t condition = sizeOr(loop.repeat->condition_slot(), loop.repeat->condition());
  if (condition < 0)
    return enqueueNodes(loop.body, iteration);
  for (;;) {
    uint8_t again = 0;
    INGOT_TRY(queue->finish(queue->read(arena, &again, sizeof again, size_t(condition))));
    if (!again)
      return INGOT_OK;
    INGOT_TRY(enqueueNodes(loop.body, iteration));
  }
}

Status Plan::enqueueLaunch(const Node &node, size_t iteration) {
  // OpenCL 1.2 refuses a launch of no items.
  const int64_t groups = sizeOr(node.launch->groups_slot(), node.launch->groups());
  if (groups <= 0)
    return INGOT_OK;
  EventHandle *event = nullptr;
  if (timingsUsed < timings.size()) [[unlikely]] {
    Timing &timing = timings[timingsUsed++];
    timing.launch = node.launch;
    event = &timing.event;
  }
  return queue->launch(*node.launch, node.kernel.get(), size_t(groups), iteration, event);
}

Status Plan::report(ingot_profile_fn profile, void *context) const {
  cl_ulong origin = 0;
  for (size_t i = 0; i < timingsUsed; ++i) {
    const Timing &timing = timings[i];
    cl_ulong start = 0, end = 0;
    INGOT_CL_CALL(queue->driver(), clGetEventProfilingInfo, timing.event.get(),
                  CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
    INGOT_CL_CALL(queue->driver(), clGetEventProfilingInfo, timing.event.get(),
                  CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    if (i == 0)
      origin = start;
    const ingot_kernel_event event{textOrEmpty(timing.launch->operators()),
                                   timing.launch->kernel()->c_str(), end - start, start - origin};
    profile(context, &event);
  }
  return INGOT_OK;
}

} // namespace ingot::runtime::opencl
