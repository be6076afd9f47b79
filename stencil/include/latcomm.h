/** @file
 *  Includes the whole of latcomm. The conventions of the API are in <latcomm/base.h>. */
#ifndef LATCOMM_H
#define LATCOMM_H

#include <latcomm/base.h>
#include <latcomm/channel.h>
#include <latcomm/collective.h>
#include <latcomm/debug.h>
#include <latcomm/device.h>
#include <latcomm/domain.h>
#include <latcomm/exact.h>
#include <latcomm/exchange.h>
#include <latcomm/field.h>
#include <latcomm/file.h>
#include <latcomm/gather.h>
#include <latcomm/grid.h>
#include <latcomm/halo.h>
#include <latcomm/hdf5.h>
#include <latcomm/layout.h>
#include <latcomm/links.h>
#include <latcomm/memory.h>
#include <latcomm/message.h>
#include <latcomm/phase.h>
#include <latcomm/request.h>
#include <latcomm/stats.h>
#include <latcomm/transfer.h>
#include <latcomm/version.h>
#include <latcomm/window.h>
#include <latcomm/world.h>

#endif
