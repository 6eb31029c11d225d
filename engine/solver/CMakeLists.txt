nodesmith_library(solver PUBLIC nodesmith::model PRIVATE TBB::tbb Eigen3::Eigen)
