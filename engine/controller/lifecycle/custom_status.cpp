#include "controller/lifecycle/custom_status.hpp"

#include "base/text.hpp"

namespace nodesmith::controller {

CustomStatus::CustomStatus(Context& context, PoolCatalogs& catalogs, Provisioner& provisioner)
    : context_(context),
      catalogs_(catalogs),
      provisioner_(provisioner),
      overlays_(context.clock, [this](const std::string& name) { reconcile_overlay(name); }),
      buffers_(context.clock, [this](const std::string& key) { reconcile_buffer(key); }) {
  const auto add_overlays = [this] {
    for (const auto& overlay : context_.cache.overlays.all()) overlays_.add(overlay->meta.name);
  };
  catalogs.on_change(add_overlays);
  add_overlays();
  provisioner.on_pass([this] {
    for (const auto& buffer : context_.cache.buffers.all()) buffers_.add(buffer->meta.key());
  });
}

void CustomStatus::reconcile_overlay(const std::string& name) {
  const auto overlay = context_.cache.overlays.find(name);
  if (!overlay || context_.stopping) return;
  Conditions conditions = overlay->conditions;
  conditions.set(catalogs_.validation_of_overlay(*overlay));
  conditions.derive_ready({condition::kValidated}, overlay->meta.created, context_.now(),
                          overlay->meta.generation);
  if (conditions == overlay->conditions) return;
  context_.cluster.update_status(
      Kind::kNodeOverlay, *overlay, conditions, "",
      context_.logged("nodeoverlay", "updating nodeoverlay " + name, overlays_.then(name)));
}

void CustomStatus::reconcile_buffer(const std::string& key) {
  const auto record = context_.cache.buffers.find(key);
  if (!record || context_.stopping) return;
  const Meta& meta = record->meta;
  const ObjectName name{meta.namespace_name, meta.name};
  const BufferObject* object = find_in(context_.cache.other_objects().buffers, name);
  const auto buffer = object != nullptr ? context_.shapes.of_buffer(name, *object) : std::nullopt;

  Conditions conditions = record->conditions;
  const auto set = [&](std::string_view type, bool holds, std::string_view reason, std::string_view message) {
    conditions.set(
        condition_of(meta, context_.now(), type, holds ? Truth::kTrue : Truth::kFalse, reason, message));
  };
  if (buffer) {
    const std::string* lack = find_in(provisioner_.unplaced_buffers(), key);
    set("ReadyForProvisioning", true, "Resolved", "");
    set("Provisioning", lack == nullptr, lack == nullptr ? "CapacityPlanned" : "NoCapacity",
        lack != nullptr ? *lack : "");
  } else {
    set("ReadyForProvisioning", false, object != nullptr ? "TemplateNotFound" : "Unsupported",
        object != nullptr
            ? "The pod template or workload that it refers to does not exist"
            : "Its spec is invalid, or its provisioningStrategy is not buffer.x-k8s.io/active-capacity");
    conditions.erase("Provisioning");
  }
  const std::int64_t replicas = buffer ? buffer->replicas : 0;
  if (conditions == record->conditions &&
      parse_integer(record->document->root()["status"]["replicas"].text_or("")) == replicas)
    return;
  context_.cluster.update_status(
      Kind::kCapacityBuffer, *record, conditions, concat("{\"replicas\":", replicas, "}"),
      context_.logged("capacitybuffer", "updating capacitybuffer " + key, buffers_.then(key)));
}

}  // namespace nodesmith::controller
