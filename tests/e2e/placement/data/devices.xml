<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x0000000f" complete_cpuset="0x0000000f" allowed_cpuset="0x0000000f" nodeset="0x00000003" complete_nodeset="0x00000003" allowed_nodeset="0x00000003" gp_index="1">
    <object type="Package" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="6">
      <object type="NUMANode" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="7">
      </object>
      <object type="Core" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="3">
        <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="2"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="5">
        <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="4"/>
      </object>
      <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0300 [1a03:0001] [0000:0000] 00">
        <object type="OSDev" name="card0" osdev_type="1"/>
      </object>
      <object type="PCIDev" pci_busid="0000:02:00.0" pci_type="0302 [10de:0001] [0000:0000] 00">
        <object type="OSDev" name="card1" osdev_type="1"/>
        <object type="OSDev" name="renderD128" osdev_type="1"/>
      </object>
      <object type="PCIDev" pci_busid="0000:03:00.0" pci_type="0200 [8086:0001] [0000:0000] 00">
        <object type="OSDev" name="eno1" osdev_type="2"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="12">
      <object type="NUMANode" os_index="1" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="13">
      </object>
      <object type="Core" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="9">
        <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="8"/>
      </object>
      <object type="Core" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="11">
        <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="10"/>
      </object>
      <object type="PCIDev" pci_busid="0000:81:00.0" pci_type="0302 [10de:0001] [0000:0000] 00"/>
      <object type="PCIDev" pci_busid="0000:82:00.0" pci_type="1200 [1002:0001] [0000:0000] 00"/>
      <object type="PCIDev" pci_busid="0000:82:01.0" pci_type="1200 [8086:0001] [0000:0000] 00"/>
      <object type="PCIDev" pci_busid="0000:83:00.0" pci_type="0207 [15b3:0001] [0000:0000] 00">
        <object type="OSDev" name="ib0" osdev_type="2"/>
        <object type="OSDev" name="mlx5_0" osdev_type="3"/>
      </object>
    </object>
  </object>
</topology>
