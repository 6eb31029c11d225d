apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          firstAvailable:
            - {name: all, deviceClassName: gpu.example.com, allocationMode: All}
            - {name: two, deviceClassName: gpu.example.com, count: 2, selectors: [{cel: {expression: "device.driver != ''"}}]}
      constraints: [{matchAttribute: gpu.example.com/numa, requests: [gpu/two]}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: n}
spec:
  nodeName: n
  driver: gpu.example.com
  pool: {name: n, generation: 1, resourceSliceCount: 1}
  sharedCounters: [{name: card, counters: {memory: {value: 80Gi}}}]
  devices:
    - name: half
      count: 2
      attributes: {numa: {int: 0}, driverVersion: {version: 1.0.0}}
      consumesCounters: [{counterSet: card, counters: {memory: {value: 40Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: model}
spec:
  schedulingGroup: {podGroupName: group}
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  containers: [{name: server, resources: {claims: [{name: gpu}]}}]
