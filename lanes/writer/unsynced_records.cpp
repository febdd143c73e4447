#include "lanes/writer/unsynced_records.hpp"

#include <map>

namespace ft {

void UnsyncedRecords::add(std::shared_ptr<const Record> record) {
    Layer& layer = layers_.emplace_front(Layer{std::move(record)});
    layer.rows.reserve(layer.record->rows.size());
    for (const Row& row : layer.record->rows) {
        layer.rows[row.key] = &row;
    }
    for (const RefMove& move : layer.record->moves) {
        layer.objects.add_all(move.objects);
    }
}

std::optional<std::string> UnsyncedRecords::get(std::string_view key) const {
    for (const Layer& layer : layers_) {
        if (const auto found = layer.rows.find(key); found != layer.rows.end()) {
            return found->second->value;
        }
    }
    return state_->get(key);
}

void UnsyncedRecords::scan(std::string_view prefix, std::string_view start, const Visitor& visit) const {
    std::map<std::string_view, const Row*> unsynced;
    for (const Layer& layer : layers_) {
        for (const auto& [key, row] : layer.rows) {
            if (key.starts_with(prefix) && key.substr(prefix.size()) >= start) {
                unsynced.emplace(key, row);
            }
        }
    }
    auto next = unsynced.begin();
    bool goes_on = true;
    const auto visit_unsynced = [&] {
        const Row& row = *(next++)->second;
        goes_on = !row.value || visit(row.key, *row.value);
    };
    state_->scan(prefix, start, [&](std::string_view key, std::string_view value) {
        while (goes_on && next != unsynced.end() && next->first <= key) {
            visit_unsynced();
        }
        return goes_on = goes_on && (unsynced.contains(key) || visit(key, value));
    });
    while (goes_on && next != unsynced.end()) {
        visit_unsynced();
    }
}

ObjectPtr UnsyncedRecords::find(const Oid& id) const {
    for (const Layer& layer : layers_) {
        if (ObjectPtr object = layer.objects.find(id)) {
            return object;
        }
    }
    return objects_->find(id);
}

std::optional<ObjectType> UnsyncedRecords::type_of(const Oid& id) const {
    for (const Layer& layer : layers_) {
        if (const auto type = layer.objects.type_of(id)) {
            return type;
        }
    }
    return objects_->type_of(id);
}

Oid UnsyncedRecords::target_of(const std::string& name) const {
    for (const Layer& layer : layers_) {
        for (const RefMove& move : layer.record->moves) {
            if (move.update.name == name) {
                return move.update.to;
            }
        }
    }
    return refs_->target_of(name);
}

}  // namespace ft
