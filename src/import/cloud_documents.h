#pragma once

#include <string_view>

#include "model/cloud.h"

namespace runmeter {

// Each gives nothing for a text that is not what it reads.

/// cloud-init's instance-data.json.
Cloud read_cloud_init(std::string_view json);
/// The answer of Azure's instance metadata service.
Cloud read_azure_instance(std::string_view json);
/// UpCloud's /metadata/v1.json.
Cloud read_upcloud_metadata(std::string_view json);

}  // namespace runmeter
