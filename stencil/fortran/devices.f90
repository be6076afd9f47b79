!> Devices, such as GPUs. A field lies on one if its description's `device` is set.
module latcomm_devices
  use latcomm_types
  implicit none
  private
  public :: lat_device_openmp, lat_device_destroy

  interface
    ! It goes straight to C, so that only the programs that call it need its library.
    !> Gives the device with this OpenMP number. A program that calls it must also link
    !> liblatcomm-offload.
    integer(c_int) function lat_device_openmp(number, device) bind(c)
      import
      integer(c_int), value :: number
      type(lat_device), intent(out) :: device
    end function
    !> Releases a device, once no field lies on it.
    integer(c_int) function lat_device_destroy(device) bind(c, name='lat_fortran_device_destroy')
      import
      type(lat_device), intent(inout) :: device
    end function
  end interface
end module
