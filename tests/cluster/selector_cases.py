"""CEL selectors, by what Kubernetes makes of them for one device. `A` and `C` stand for its maps."""

import re

DEVICE = {
    "name": "gpu-0",
    "attributes": {
        "model": {"string": "NVIDIA A100-SXM4-80GB"},
        "index": {"int": 3},
        "healthy": {"bool": True},
        "driverVersion": {"version": "570.86.10"},
        "firmware": {"version": "1.0.0-rc.2"},
        "generation": {"string": "8"},
        "resource.kubernetes.io/pcieRoot": {"string": "pci0000:00"},
    },
    "capacity": {"memory": {"value": "80Gi"}, "cores": {"value": "108"}},
}

SELECTS = r"""
true
device.driver == 'gpu.example.com'
device.driver == "gpu.example.com" // a comment
device.driver != 'gpu.nvidia.com'
device.driver in ['a', 'gpu.example.com']
A.healthy
A['healthy'] == true
!!A.healthy
A.index == 3
A.index == 0x3
A.index == 3.0
A.index >= 3 && A.index < 4
A.index > 2.5
A.index % 2 == 1
A.index / 2 == 1
-A.index / 2 == -1
A.index * 2 + 1 - 3 == 4
A.index in [1, 2, 3]
A.index != 'three'
A.index > 5 ? false : true
1.5 + 1.5 == 3.0
1e3 > 999
A.model.contains('A100')
A.model.startsWith('NVIDIA') && A.model.endsWith('80GB')
A.model.lowerAscii().matches('^.*a100.*$')
A.model.matches('(?i)a100|h100')
A.model.matches(r'A\d+-SXM[45]')
matches(A.model, '^NVIDIA\\s')
A.model.upperAscii() == A.model
A.model.split(' ')[0] == 'NVIDIA'
A.model.split('-').size() == 3
A.model.replace(' ', '-') == 'NVIDIA-A100-SXM4-80GB'
A.model.substring(7, 11) == 'A100'
A.model.substring(21) == ''
size(A.model) == 21
' a '.trim() + '''b''' == 'ab'
A.model > 'NVIDIA'
int(A.generation) >= 8
int(2.9) == 2
string(A.index) == '3' && string(A.healthy) == 'true'
C.memory.compareTo(quantity('40Gi')) >= 0
C.memory.compareTo(quantity('81920Mi')) == 0
C.memory.isGreaterThan(quantity('80G'))
C.memory.isLessThan(quantity('0.1Ti'))
C.memory == quantity('80Gi')
C.cores.add(2) == quantity('110')
C.cores.add(quantity('500m')).isGreaterThan(quantity('108'))
isQuantity('1.5Gi') && !isQuantity('1.5GB')
A.driverVersion.isGreaterThan(semver('535.0.0'))
A.driverVersion.compareTo(semver('570.86.10')) == 0
A.driverVersion == semver('570.86.10+build')
A.driverVersion.major() == 570 && A.driverVersion.minor() == 86 && A.driverVersion.patch() == 10
A.firmware.isLessThan(semver('1.0.0'))
A.firmware.isLessThan(semver('1.0.0-rc.10'))
A.firmware.isGreaterThan(semver('1.0.0-9'))
A.driverVersion != '570.86.10'
isSemver('1.2.3') && !isSemver('1.2') && !isSemver('v1.2.3') && !isSemver('01.2.3')
device.attributes['resource.kubernetes.io'].pcieRoot == 'pci0000:00'
has(A.model) && !has(A.uuid)
!has(device.attributes['other.example.com'].model)
'model' in A && !('uuid' in A)
'gpu.example.com' in device.attributes
size(device.attributes['other.example.com']) == 0
size(A) == 6 && size(device.attributes) == 2
A.?uuid.orValue('none') == 'none'
A.?index.orValue(0) == 3
A[?'index'].hasValue() && !A.?uuid.hasValue()
A.?index.value() == 3
cel.bind(gpu, A, gpu.index == 3 && gpu.healthy)
cel.bind(unused, A.uuid, true)
['H100', 'A100'].exists(name, A.model.contains(name))
[1, 2].all(n, A.index > n)
[1, 3, 5].exists_one(n, n == A.index)
[1, 2, 3].filter(n, n < A.index) == [1, 2]
[1, 2].map(n, n * 2) + [6,] == [2, 4, 6]
A.exists(name, name == 'model')
{'a': 3, 'b': 4}['a'] == A.index
A.uuid == 'x' || true
true || A.uuid == 'x'
[0, 1].exists(n, 1 / n == 1)
"""

PASSES_OVER = r"""
false
device.driver == 'gpu.nvidia.com'
!A.healthy
A.index == 4
A.index == '3'
A.generation == 8
A.index in []
A.model == 'nvidia a100-sxm4-80gb'
A.model.matches('^A100')
A.model.contains('H100')
C.memory.compareTo(quantity('81Gi')) >= 0
C.memory.isGreaterThan(quantity('80Gi'))
A.driverVersion.isLessThan(semver('570.86.9'))
'570.86.10' == A.driverVersion
has(A.uuid) && A.uuid == 'x'
A.uuid == 'x' && false
'other.example.com' in device.attributes
[1, 2].exists_one(n, n < A.index)
[0, 1].all(n, 1 / n == 2)
A.model == null
"""

# The API server stores these, and kube-scheduler cannot evaluate them.
FAILS = r"""
A.uuid == 'x'
A['uuid'] != 'x'
device.attributes['other.example.com'].model == 'x'
C.bandwidth.isGreaterThan(quantity('1'))
A.uuid == 'x' && true
A.uuid == 'x' || false
A.index
A.model && true
A.index > 'two'
A.model.isGreaterThan(semver('1.0.0'))
A.index.startsWith('3')
A.driverVersion == '570.86.10'
A.driverVersion >= 570
A.index + 1.5 > 2
A.index / 0 == 1
A.index % 0 == 1
9223372036854775807 + A.index > 0
int(A.model) == 1
C.memory.isGreaterThan(quantity('40GB'))
A.driverVersion.isGreaterThan(semver('535'))
A.model.split(' ')[5] == 'x'
A.model.substring(30) == ''
A.?uuid.value() == 'x'
A.model.length == 3
A.uuid == 'x' ? true : true
"""

# The API server refuses these.
INVALID = r"""
device.driver = 'x'
device.driver == 'x
device.driver == 'x' &&
(A.healthy
A.healthy and true
A.model.matches('\d')
driver == 'x'
device.name == 'gpu-0'
device.driver
1 + 1
device.driver == 1
1 == 1.0
1 + 1.0 > 1
C.memory >= quantity('40Gi')
C.memory >= '40Gi'
C.memory == '80Gi'
C.memory.compareTo('40Gi') >= 0
C.memory.isGreaterThan(40)
semver('1.0.0') < semver('2.0.0')
A.index in [1, 'two']
device.driver in [1, 2]
has(device.attributes['gpu.example.com'])
device.attributes[0].model == 'x'
device.driver.all(c, true)
[1].all(n, n)
true ? 1 : 'a'
!1
99999999999999999999 > 1
"""

# Kubernetes can evaluate these. We say that we cannot.
BEYOND_US = r"""
A.index == 3u
b'a' == b'a'
C.cores.asInteger() == 108
A.model.indexOf('A100') == 7
A.model.matches(r'\pL')
sets.contains([1, 2], [1])
double(A.index) == 3.0
'\x41' == 'A'
"""


def cases(table):
    maps = {"A": "device.attributes['gpu.example.com']", "C": "device.capacity['gpu.example.com']"}
    return [
        re.sub(r"(?<![\w'\\])[AC](?![\w'\\])", lambda name: maps[name[0]], line)
        for line in table.strip().splitlines()
    ]
