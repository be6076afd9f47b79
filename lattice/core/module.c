#include "lattice/core/module.h"

#include <dlfcn.h>
#include <latcomm/version.h>
#include <limits.h>
#include <stdio.h>

/* Absolute, and right even if the installation has been moved. */
static bool find_own_folder(char folder[PATH_MAX]) {
  static const char anchor;
  Dl_info own;
  void *library = dladdr(&anchor, &own) ? dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  bool found = library && dlinfo(library, RTLD_DI_ORIGIN, folder) == 0;
  if (library) dlclose(library);
  return found;
}

lat_status lat_module_find(const char *name, const void *linked, const void **table) {
  *table = linked;
  if (linked) return LAT_OK;
  char folder[PATH_MAX], path[PATH_MAX + 64], symbol[64];
  if (!find_own_folder(folder))
    return LAT_FAIL(LAT_ERR_IO, "cannot load latcomm's %s module: its folder is unknown", name);
  snprintf(path, sizeof path, "%s/liblatcomm-%s-%d.%d.%d.so", folder, name, LAT_VERSION_MAJOR,
           LAT_VERSION_MINOR, LAT_VERSION_PATCH);
  snprintf(symbol, sizeof symbol, "lat_%s_module", name);
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  *table = module ? dlsym(module, symbol) : NULL;
  if (*table) return LAT_OK;
  return LAT_FAIL(LAT_ERR_IO, "cannot load latcomm's %s module: %s", name, dlerror());
}
