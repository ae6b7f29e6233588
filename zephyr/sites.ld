/* The sections of tracewire/internal/site.h. They stay in the ELF, take no flash, and start at 0, so that a
 * symbol's address is its offset. */
#define TW__UNLOADED(name) name 0 (INFO) : { KEEP(*(name)) }

TW__UNLOADED(tracewire_sites)
TW__UNLOADED(tracewire_text)
TW__UNLOADED(tracewire_zone_numbers)
TW__UNLOADED(tracewire_site_numbers)
TW__UNLOADED(tracewire_identity)
TW__UNLOADED(tracewire_sum0)
TW__UNLOADED(tracewire_sum1)
TW__UNLOADED(tracewire_sum2)
