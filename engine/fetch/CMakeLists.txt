nodesmith_program(nodesmith-fetch lib/nodesmith "reading from a cluster or a cloud"
                  MISSING ${MISSING_FOR_NETWORK}
                  LINK nodesmith::kube nodesmith::net)
target_compile_definitions(nodesmith-fetch PRIVATE NODESMITH_VERSION="${PROJECT_VERSION}")
