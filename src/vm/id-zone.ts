import type { OptionalZoneParams } from "./protocol.ts";
import type { VmService } from "./service.ts";

/** The VM's default zone retains only the 8,192 most recent object ids. */
export const ZONE_CAPACITY = 200_000;

/** A zone retains every object that has an id in it, until the zone is invalidated or deleted. */
export async function createIdZone(service: VmService, isolateId: string): Promise<OptionalZoneParams> {
  if (!service.capabilities.idZones) return { isolateId };
  const { id } = await service.call("createIdZone", {
    isolateId,
    backingBufferKind: "Ring",
    idAssignmentPolicy: "AlwaysAllocate",
    capacity: ZONE_CAPACITY,
  });
  return { isolateId, idZoneId: id };
}
