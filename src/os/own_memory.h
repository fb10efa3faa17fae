#pragma once

namespace runmeter {

/// Gives back the code pages and free heap that a burst of work left resident. What is needed again comes back from the
/// page cache.
void release_idle_pages();

}  // namespace runmeter
